"""What `make gpu-check` runs on a GPU, and `test_played_gpu.py` on a played one.

It needs no installed entry points, and downloads nothing.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

import trackbench
from builders import box_in
from trackbench_trackers.inference import search_crops
from trackbench_trackers.mdcnn import recipes as multi_domain
from trackbench_trackers.mdcnn import trackers as online
from trackbench_trackers.mdcnn import training as mdcnn
from trackbench_trackers.mdcnn.boxes import centred, overlaps
from trackbench_trackers.mdcnn.network import RESPONSE_NORMS
from trackbench_trackers.mdcnn.trackers import MDNet, SalienceMDCNN
from trackbench_trackers.salience import training as salience
from trackbench_trackers.salience.maps import Salience
from trackbench_trackers.salience.recipes import SALIENCE
from trackbench_trackers.sam2.tracker import Sam2
from trackbench_trackers.siamese import training as siamese
from trackbench_trackers.siamese.recipes import SIAMFC, SIAMVGG
from trackbench_trackers.siamese.siamfc import SiamFC
from trackbench_trackers.siamese.siamvgg import SiamVGG
from trackbench_trackers.siamvgg_rt import training as real_time
from trackbench_trackers.siamvgg_rt.recipes import RESNET_RT, SIAMVGG_RT
from trackbench_trackers.siamvgg_rt.tracker import ResNetRealTime, SiamVGGRealTime
from trackbench_trackers.training import trainer
from trackbench_trackers.training.loop import Task, Training
from trackbench_trackers.training.optimisers import at_rates, published_sgd
from trackbench_trackers.training.options import TrainingOptions

GPU = "cuda"
PACK = Path(__file__).parents[2] / "training-pack"
IS_PLAYED = torch.cuda.CUDAGraph.__module__ == "played_cuda"
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
takes_a_real_gpu = pytest.mark.skipif(IS_PLAYED, reason="too slow for a played GPU")

TRAINERS = {
    "siamvgg": (siamese, SIAMVGG, SiamVGG),
    "siamfc": (siamese, SIAMFC, SiamFC),
    "siamvgg-rt": (real_time, SIAMVGG_RT, SiamVGGRealTime),
    "resnet-rt": (real_time, RESNET_RT, ResNetRealTime),
    "mdnet": (mdcnn, multi_domain.MDNET, MDNet),
    "salience-mdcnn": (mdcnn, multi_domain.SALIENCE_MDCNN, SalienceMDCNN),
    "salience": (salience, SALIENCE, Salience),
}
# Dropout draws other numbers on a GPU, so multi-domain trackers differ as seeds do.
AUC_TOLERANCES = dict.fromkeys([SiamVGG, SiamFC, SiamVGGRealTime, ResNetRealTime], 0.01)
AUC_TOLERANCES |= dict.fromkeys([MDNet, SalienceMDCNN], 0.05)


@pytest.fixture(autouse=True)
def less_work_if_played(monkeypatch):
    if IS_PLAYED:
        monkeypatch.setattr("trackbench_trackers.inference.graphs.WARM_UPS", 0)
        monkeypatch.setattr(search_crops, "FIRST_CAPACITY_PX", 640 * 360)
        for name, value in {"FIRST_STEPS": 8, "FAR_REGIONS": 1, "UPDATE_STEPS": 1}.items():
            monkeypatch.setattr(online, name, value)


@pytest.mark.parametrize("kind", AUC_TOLERANCES)
def test_a_tracker_finds_the_cpus_boxes_and_leaves_no_work_queued(kind, scene):
    (first, *later), (box, *_) = scene
    on_gpu, on_cpu = kind(device=GPU), kind(device="cpu")
    assert on_gpu.resolved_settings.items() >= {"device": GPU, "precision": "float16"}.items()
    for tracker in (on_gpu, on_cpu):
        tracker.init(first, tuple(box))
    assert torch.cuda.current_stream().query()
    for image in [*later, later[-1]]:  # The online filter learns before the fourth.
        found = centred(box_in(on_gpu.update(image)))
        assert torch.cuda.current_stream().query()
        overlap = overlaps(found[None], centred(box_in(on_cpu.update(image))))
        assert overlap > (0.9 if getattr(kind, "deterministic", False) else 0.6)


@takes_a_real_gpu
@pytest.mark.parametrize("kind", AUC_TOLERANCES)
def test_a_tracker_scores_as_it_does_on_the_cpu(kind, demo_root):
    on_gpu, on_cpu = (
        trackbench.evaluate(kind(device=device), "demo", data=demo_root).auc[0]
        for device in (GPU, "cpu")
    )
    assert on_gpu == pytest.approx(on_cpu, abs=AUC_TOLERANCES[kind])


def test_float32_is_as_exact_as_on_the_cpu(scene):
    (first, second, *_), (box, *_) = scene
    trackers = [ResNetRealTime(device=device, precision="float32") for device in (GPU, "cpu")]
    for tracker in trackers:
        tracker.init(first, tuple(box))
    on_gpu, on_cpu = (tracker.update(second)["region"] for tracker in trackers)
    assert on_gpu == pytest.approx(on_cpu, abs=0.1)


@pytest.mark.parametrize("kind", [SiamVGG, ResNetRealTime])
def test_a_batch_outlives_a_frame_that_outgrows_its_buffers(kind, scene):
    (first, second, *_), (box, *_) = scene
    alone, together = kind(device=GPU), kind(device=GPU, slots=2)
    alone.init(first, tuple(box))
    huge = np.zeros((search_crops.FIRST_CAPACITY_PX // 999, 1000, 3), dtype=np.uint8)
    for slot, image in enumerate((first, huge)):
        together.init(image, tuple(box), slot)
    found = together.update_slots({0: second, 1: huge})[0]
    assert box_in(found) == pytest.approx(box_in(alone.update(second)), abs=0.5)


QUEUES_WORK = """
    import torch

    class T:
        def init(self, image, box):
            self.box, self.done = box, torch.cuda.Event()
            self.update(image)

        def update(self, image):
            assert self.done.query(), "the last call's work is still running"
            torch.cuda._sleep(50_000_000)
            self.done.record()
            return self.box
"""


@takes_a_real_gpu
@pytest.mark.parametrize("where", [[], ["--in-process"], ["--python", sys.executable]])
def test_a_call_is_not_over_until_the_gpu_has_done_its_work(where, cli, plugin, demo_root):
    run = f"run --dataset demo --sequences blur --device {GPU} --tracker {plugin(QUEUES_WORK)}"
    assert cli.row(run, "--data", demo_root, *where)["auc"] > 0


@takes_a_real_gpu
def test_batches_from_the_command_line_score_as_single_runs_do(cli, demo_root):
    run = f"run --dataset demo --device {GPU} --tracker {SiamVGG.__module__}:SiamVGG --name"
    alone, together = (
        cli.row(run, f"by{batch}", "--batch", batch, "--data", demo_root) for batch in (1, 4)
    )
    assert together["auc"] == pytest.approx(alone["auc"], abs=0.01)


@pytest.fixture(scope="module")
def untrained_sam2(tmp_path_factory):
    """SAM 2.1 tiny with random weights, which always sees its object. The real ones are 156 MB."""
    transformers, folder = pytest.importorskip("transformers"), tmp_path_factory.mktemp("sam2")
    torch.manual_seed(0)
    model = transformers.Sam2VideoModel(transformers.Sam2VideoConfig())
    nn.init.constant_(model.mask_decoder.pred_obj_score_head.proj_out.bias, 1)
    nn.init.constant_(model.mask_decoder.iou_prediction_head.proj_out.bias, 2)
    for layer in model.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
            nn.init.xavier_normal_(layer.weight)
    model.config.save_pretrained(folder)
    save_file({k: v.clone() for k, v in model.state_dict().items()}, folder / "model.safetensors")
    return str(folder)


@takes_a_real_gpu
@pytest.mark.parametrize("whole_frame", [False, True])
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 0.02), ("auto", 0.2)])
def test_sam2_finds_the_cpus_masks(whole_frame, precision, tolerance, untrained_sam2, scene):
    (first, *later), (box, *_) = scene
    on_gpu = Sam2(untrained_sam2, whole_frame, 256, precision, GPU)
    on_cpu = Sam2(untrained_sam2, whole_frame, 256, "float32", "cpu")
    for tracker in (on_gpu, on_cpu):
        tracker.init(first, box)
    for image in later[:2]:
        found, expected = (tracker.update(image)["region"] for tracker in (on_gpu, on_cpu))
        assert (found ^ expected).sum() < tolerance * expected.sum()


@pytest.mark.parametrize("design", RESPONSE_NORMS)
def test_response_norms_take_large_activations_in_float16(design):
    norm, maps = RESPONSE_NORMS[design](), torch.full((1, 8, 2, 2), 900.0)
    found = norm(maps.to(GPU).half()).cpu().float()
    torch.testing.assert_close(found, norm(maps), rtol=2e-3, atol=0)


class Overflowing(Task):
    """Two layers with an optimiser each. A large input overflows the first one's gradient."""

    gradient_limit = 10

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(1, 1), nn.Linear(1, 1)

    def forward(self, inputs):
        outputs = self.first(inputs) + self.second(torch.ones_like(inputs))
        return {"loss": 1e-3 * outputs.float().mean()}

    def optimisers(self):
        return [published_sgd(at_rates({layer: 0.1})) for layer in self.children()]

    def rate_factor(self, progress):
        return 1

    def checkpoint(self):
        raise NotImplementedError


@pytest.mark.parametrize("gradient_limit", [10, None])
def test_a_first_step_that_overflows_float16_harms_no_weight(gradient_limit):
    task = Overflowing()
    task.gradient_limit, before = gradient_limit, task.first.weight.item()
    training = Training(task, steps=2, batch_size=1, device=torch.device(GPU), precision="float16")
    training.advance([torch.tensor([[10_000.0]])], seed=0)
    assert task.first.weight.item() == before
    training.advance([torch.tensor([[1.0]])], seed=0)
    assert task.first.weight.item() == pytest.approx(
        before - 0.1 * (1e-3 + 5e-4 * before), abs=1e-6
    )
    assert all(weight.isfinite().all() for weight in task.parameters())


def test_one_optimisers_overflow_stops_the_step_of_all():
    task = Overflowing()
    before = task.second.weight.item()
    training = Training(task, steps=1, batch_size=2, device=torch.device(GPU), precision="float16")
    task.first.weight.register_hook(lambda gradient: gradient * torch.nan)
    training.advance([torch.ones(2, 1)], seed=0)
    assert task.second.weight.item() == before


def brief(recipe):
    """Return a recipe for two steps on the generated sets. A played GPU gets smaller pictures."""
    changes = {"mix": {"davis2016": 1, "duts": 1}, "batch_size": 2}
    if IS_PLAYED:
        changes["batch_size"] = 1
        if hasattr(recipe, "pair_settings"):
            changes["pair_settings"] = replace(recipe.pair_settings, search_px=168)
        elif hasattr(recipe, "side_px"):
            changes["side_px"] = 32
        else:
            changes["frames"] = 1
    if hasattr(recipe, "pairs"):
        return replace(recipe, pairs=2 * changes["batch_size"], **changes)
    return replace(recipe, steps=2, **changes)


@pytest.mark.parametrize(
    ("name", "recipe"), [(name, recipe) for name in TRAINERS for recipe in TRAINERS[name][1]]
)
def test_a_trainer_writes_weights_that_run(
    name, recipe, small_sets, vgg16, resnet18, scene, monkeypatch
):
    (module, recipes, kind), out = TRAINERS[name], Path("trained.safetensors")
    monkeypatch.setattr(trainer, "VALIDATION_BATCHES", 1)
    monkeypatch.setattr(trainer, "VALIDATIONS", 1)
    if IS_PLAYED and module is mdcnn:
        for part, count in {"POSITIVES": 1, "NEGATIVES": 1, "STATISTICS_IMAGES": 1}.items():
            monkeypatch.setattr(mdcnn, part, count)
        monkeypatch.setattr("trackbench_trackers.mdcnn.domains.POSITIVES", 1)
        monkeypatch.setattr("trackbench_trackers.mdcnn.domains.MINED_FROM", 1)
    # Older GPUs learn in float16, which goes through the gradient scaler.
    precision = "float16" if recipe == "paper" else "auto"
    start = resnet18 if name == "resnet-rt" else vgg16
    options = TrainingOptions(Path("datasets"), out, start, device=GPU, precision=precision)
    module.TRAINER.train(options, brief(recipes[recipe]))
    (first, second, *_), (box, *_) = scene
    trained = kind(weights=out, device=GPU)
    if kind is Salience:
        assert trained(first).shape == first.shape[:2]
    else:
        trained.init(first, tuple(box))
        assert np.isfinite(box_in(trained.update(second))).all()


@takes_a_real_gpu
def test_a_trainer_joins_a_process_group_over_nccl(small_sets, monkeypatch):
    group = {"LOCAL_RANK": 0, "RANK": 0, "WORLD_SIZE": 1, "MASTER_PORT": 0}
    for name, value in (group | {"MASTER_ADDR": "127.0.0.1"}).items():
        monkeypatch.setenv(name, str(value))
    out = Path("trained.safetensors")
    options = TrainingOptions(Path("datasets"), out, device=GPU)
    siamese.TRAINER.train(options, brief(SIAMFC["paper"]))
    assert SiamFC(weights=out, device=GPU).precision == "float16"


@takes_a_real_gpu
@pytest.mark.skipif(not PACK.exists(), reason="needs the training pack of `make gpu-bundle`")
def test_a_head_that_learns_from_real_images_tracks(resnet18, demo_root):
    out, workers = Path("trained.safetensors"), min(os.cpu_count(), 12)
    options = TrainingOptions(PACK, out, resnet18, device=GPU, workers=workers)
    real_time.TRAINER.train(options, replace(RESNET_RT["short"], pairs=4000))
    tracker = ResNetRealTime(weights=out, device=GPU, filter_weight=0)
    assert trackbench.evaluate(tracker, "demo", data=demo_root).auc[0] > 0.4
