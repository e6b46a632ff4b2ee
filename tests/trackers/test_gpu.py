"""What `make gpu-check` runs. It needs no installed entry points, and downloads nothing."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import trackbench
from trackbench_trackers.mdcnn import recipes as multi_domain
from trackbench_trackers.mdcnn import training as mdcnn
from trackbench_trackers.mdcnn.trackers import MDNet, SalienceMDCNN
from trackbench_trackers.salience import training as salience
from trackbench_trackers.salience.maps import Salience
from trackbench_trackers.salience.recipes import SALIENCE
from trackbench_trackers.siamese import training as siamese
from trackbench_trackers.siamese.recipes import SIAMFC, SIAMVGG
from trackbench_trackers.siamese.siamfc import SiamFC
from trackbench_trackers.siamese.siamvgg import SiamVGG
from trackbench_trackers.siamvgg_rt import training as siamvgg_rt
from trackbench_trackers.siamvgg_rt.recipes import SIAMVGG_RT
from trackbench_trackers.siamvgg_rt.tracker import SiamVGGRealTime
from trackbench_trackers.training import trainer
from trackbench_trackers.training.options import TrainingOptions

GPU = "cuda"
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

TRAINERS = {
    "siamvgg": (siamese, SIAMVGG, SiamVGG),
    "siamfc": (siamese, SIAMFC, SiamFC),
    "siamvgg-rt": (siamvgg_rt, SIAMVGG_RT, SiamVGGRealTime),
    "mdnet": (mdcnn, multi_domain.MDNET, MDNet),
    "salience-mdcnn": (mdcnn, multi_domain.SALIENCE_MDCNN, SalienceMDCNN),
    "salience": (salience, SALIENCE, Salience),
}


@pytest.mark.parametrize(
    ("kind", "tolerance"),
    # Dropout draws other numbers on a GPU, so multi-domain trackers differ as seeds do.
    [
        (SiamVGG, 0.01),
        (SiamFC, 0.01),
        (SiamVGGRealTime, 0.01),
        (MDNet, 0.05),
        (SalienceMDCNN, 0.05),
    ],
)
def test_a_tracker_scores_as_it_does_on_the_cpu(kind, tolerance, demo_root):
    on_gpu, on_cpu = (
        trackbench.evaluate(kind(device=device), "demo", data=demo_root).auc[0]
        for device in (GPU, "cpu")
    )
    assert on_gpu == pytest.approx(on_cpu, abs=tolerance)


@pytest.mark.parametrize("kind", [SiamVGG, SiamVGGRealTime])
def test_a_batch_outlives_a_frame_that_outgrows_its_buffers(kind, scene):
    (first, second, *_), (box, *_) = scene
    alone, together = kind(device=GPU), kind(device=GPU, slots=2)
    alone.init(first, tuple(box))
    huge = np.zeros((2200, 4000, 3), dtype=np.uint8)
    for slot, image in enumerate((first, huge)):
        together.init(image, tuple(box), slot)
    found = together.update_slots({0: second, 1: huge})[0]
    assert found == pytest.approx(alone.update(second), abs=0.5)


@pytest.mark.parametrize(
    ("name", "recipe"), [(name, recipe) for name in TRAINERS for recipe in TRAINERS[name][1]]
)
def test_a_trainer_writes_weights_that_run(name, recipe, small_sets, vgg16, scene, monkeypatch):
    (module, recipes, kind), out = TRAINERS[name], Path("trained.safetensors")
    length = {"pairs": 4} if hasattr(recipes[recipe], "pairs") else {"steps": 2}
    brief = replace(recipes[recipe], mix={"davis2016": 1, "duts": 1}, batch_size=2, **length)
    monkeypatch.setattr(trainer, "VALIDATION_BATCHES", 1)
    module.TRAINER.train(TrainingOptions(Path("datasets"), out, vgg16, device=GPU), brief)
    (first, second, *_), (box, *_) = scene
    trained = kind(weights=out, device=GPU)
    if kind is Salience:
        assert trained(first).shape == first.shape[:2]
    else:
        trained.init(first, tuple(box))
        assert np.isfinite(trained.update(second)).all()
