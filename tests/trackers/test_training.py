import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from builders import otb_video
from trackbench_trackers.mdcnn import training as mdcnn
from trackbench_trackers.mdcnn.recipes import MDNET, SALIENCE_MDCNN
from trackbench_trackers.salience import training as salience
from trackbench_trackers.salience.recipes import SALIENCE
from trackbench_trackers.siamese import training as siamese
from trackbench_trackers.siamese.recipes import SIAMFC, SIAMVGG
from trackbench_trackers.siamvgg_rt import training as siamvgg_rt
from trackbench_trackers.siamvgg_rt.recipes import RESNET_RT, SIAMVGG_RT
from trackbench_trackers.training import trainer
from trackbench_trackers.training.loop import Examples, Task, Training
from trackbench_trackers.training.options import TrainingOptions
from trackbench_trackers.weights.checkpoint import load_checkpoint

pytestmark = pytest.mark.usefixtures("small_sets")


def small(recipe, **changes):
    """A Siamese recipe on small crops, for six steps of one pair."""
    pair_settings = replace(recipe.pair_settings, search_px=175)
    return replace(
        recipe, mix={"davis2016": 1}, pairs=6, batch_size=1, pair_settings=pair_settings, **changes
    )


RECIPES = {
    "siamvgg": (siamese, small(SIAMVGG["short"])),
    "siamfc": (siamese, small(SIAMFC["short"], learning_rate=0.003)),
    "siamfc paper": (siamese, small(SIAMFC["paper"])),
    "siamvgg-rt": (siamvgg_rt, replace(SIAMVGG_RT["short"], pairs=12, batch_size=2)),
    "resnet-rt": (siamvgg_rt, replace(RESNET_RT["short"], pairs=12, batch_size=2)),
    "salience": (salience, replace(SALIENCE["short"], steps=6, batch_size=1, side_px=32)),
    "salience-mdcnn": (mdcnn, replace(SALIENCE_MDCNN["short"], steps=6, frames=1, region_px=128)),
    "mdnet": (mdcnn, replace(MDNET["short"], steps=6, frames=1, region_px=171, learning_rate=0.03)),
}


def weights(path, network):
    return load_checkpoint(Path(path), network).tensors


@pytest.mark.parametrize("name", RECIPES)
def test_a_network_overfits_one_batch_and_resumes_to_the_same_weights(
    name, vgg16, resnet18, monkeypatch
):
    start = resnet18 if name == "resnet-rt" else vgg16
    (module, recipe), advance, losses = RECIPES[name], Training.advance, []

    def advance_unless_stopped(training, *arguments):
        if len(losses) == 10:  # at the second run's fifth step
            losses.append(None)
            raise KeyboardInterrupt
        losses.append(advance(training, *arguments))
        return losses[-1]

    def train(out):
        module.TRAINER.train(
            TrainingOptions(Path("datasets"), Path(out), start, device="cpu"), recipe
        )

    one_batch = range(recipe.batch_size)
    monkeypatch.setattr(Training, "remaining", lambda self: [one_batch] * (self.steps - self.step))
    monkeypatch.setattr(Training, "advance", advance_unless_stopped)
    monkeypatch.setattr(trainer, "VALIDATIONS", 1)
    monkeypatch.setattr(trainer, "VALIDATION_BATCHES", 1)
    train("unbroken.safetensors")
    assert losses[-1] < 0.8 * losses[0]

    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(KeyboardInterrupt):
        train("resumed.safetensors")
    train("resumed.safetensors")
    assert losses[11:] == losses[4:6]
    both = [weights(f"{kind}.safetensors", name.split()[0]) for kind in ("unbroken", "resumed")]
    torch.testing.assert_close(*both, rtol=0, atol=0)


def test_two_torchrun_processes_reach_the_weights_of_one(cli):
    train = "train siamfc --recipe paper --mix davis2016 --no-batch-norm --batch-size 2 --pairs 4"
    train += " --device cpu --precision float32 --out"
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    torchrun += ["--local-addr=127.0.0.1", "-m", "trackbench"]
    subprocess.run([*torchrun, *train.split(), "two.safetensors"], check=True, timeout=300)
    cli(train, "one.safetensors")
    one, two = (weights(f"{count}.safetensors", "siamfc") for count in ("one", "two"))
    torch.testing.assert_close(one, two, rtol=2e-3, atol=1e-5)
    assert one["response.bias"] != 0


class Line(Task):
    """Fits a line, and notes how many examples each forward pass gets."""

    def __init__(self, examples_at_once):
        super().__init__()
        self.examples_at_once, self.counts = examples_at_once, []
        self.slope = torch.nn.Parameter(torch.zeros(()))

    def forward(self, x, y):
        self.counts.append(len(x))
        return {"loss": (self.slope * x - y).square().mean()}

    def optimisers(self):
        return [torch.optim.SGD([self.slope], 0.1)]

    def rate_factor(self, progress):
        return 1

    def checkpoint(self):
        raise NotImplementedError


@pytest.mark.parametrize(("at_once", "counts"), [(None, [3]), (1, [1, 1, 1]), (2, [2, 1])])
def test_a_batch_in_parts_gives_the_step_of_the_whole(at_once, counts):
    task, batch = Line(at_once), [torch.tensor([1.0, 2, 3]), torch.tensor([3.0, 0, 3])]
    loss = Training(task, 1, 3, torch.device("cpu"), "float32").advance(batch, seed=0)
    assert (loss, task.slope.item()) == pytest.approx((6, 0.8))
    assert task.counts == counts


def test_the_published_mdnet_keeps_no_activations_of_its_crops(monkeypatch):
    recipe = replace(MDNET["paper"], mix={"davis2016": 1}, steps=1)
    mix = mdcnn.TRAINER.read_mix(recipe, Path("datasets"))
    examples = Examples(mdcnn.TRAINER.make_sampler(mix, recipe), seed=0)
    task = mdcnn.MultiDomainTask(recipe, trainer.TaskInputs(examples, 2, torch.device("cpu"), None))
    (batch,), kept = examples.first_batches(1, 1), []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t.nbytes), lambda _: None):
        task(*batch)
    assert task.examples_at_once == 1
    assert sum(kept) < 50e6  # conv1's output alone has 320 MB.


def test_an_example_depends_only_on_the_seed_and_its_number():
    examples = Examples(lambda number, rng: (rng.random(),), seed=1)
    assert examples[5] == examples[5] != examples[4]
    assert examples[5] != replace(examples, seed=2)[5]


def test_thirteen_positive_cells_weigh_as_much_as_all_the_rest():
    logits = torch.zeros(1, 17, 17, requires_grad=True)
    siamese.balanced_loss(logits).backward()
    assert (logits.grad < 0).sum() == 13
    assert logits.grad.sum() == pytest.approx(0, abs=1e-6)


def test_the_papers_recipe_sums_its_loss_and_steps_its_rate_down(vgg16):
    recipe, search = SIAMVGG["paper"], torch.zeros(1, 3, 255, 255, dtype=torch.uint8)
    assert (recipe.steps, recipe.mix) == (150_000, {"ilsvrc2015": 1, "youtube-bb": 5})
    task = siamese.SiameseTask(recipe, [search], vgg16)
    rates = [recipe.learning_rate * task.rate_factor(epoch / 200) for epoch in (1, 20, 40, 199)]
    assert rates == pytest.approx([1e-4, 1e-5, 1e-6, 1e-7])
    task.network.response.gain.data.zero_()
    loss = task(search[..., :127, :127], search)["loss"]
    assert loss.item() == pytest.approx(8 * 17 * 17 * torch.tensor(2.0).log().item())


def test_the_command_writes_an_ablation_that_the_tracker_runs(cli, vgg16, monkeypatch):
    monkeypatch.setattr(trainer, "VALIDATION_BATCHES", 1)
    train = f"train siamvgg --recipe paper --vgg16 {vgg16} --pairs 1 --batch-size 1 --batch-norm"
    train += " --response plain --no-response-bias --mix davis2016=1,duts=5 --out my.safetensors"
    assert "held-out hit rate" in cli(train).stderr
    assert sorted(path.name for path in Path().glob("my.*")) == ["my.loss.png", "my.safetensors"]
    checkpoint = load_checkpoint(Path("my.safetensors"), "siamvgg")
    assert checkpoint.design == {"batch_norm": True, "response": "plain", "focus": None}
    assert checkpoint.tensors["response.bias"] == 0
    otb_video("a", [(10, 10, 20, 20)] * 2)
    assert cli.row("run --tracker siamvgg --dataset mine --set weights=my.safetensors")["complete"]
    assert "exists" in cli.refusal(train)


def test_what_cannot_be_trained_is_explained(cli):
    assert "no training data in nowhere/davis2016" in cli.refusal("train siamvgg --data nowhere")
    assert "ilsvrc2015: expected Data/VID" in cli.refusal("train siamfc --recipe paper")
    assert "positive ratios" in cli("train siamfc --mix duts=0", status=2).stderr
    Path("checkpoints").mkdir()
    torch.save({"identity": "something else"}, "checkpoints/siamfc.safetensors.progress")
    refusal = cli.refusal("train siamfc --recipe paper --mix duts --pairs 1 --batch-size 1")
    assert "it was something else" in refusal
