"""got10k doing a job on OTB, with its downloads and plots off. Run in got10k's environment.

peer_got10k.py run|score
"""

import sys
from pathlib import Path

import numpy as np
from got10k.datasets import OTB
from got10k.experiments import ExperimentOTB
from got10k.trackers import Tracker


class Reader(Tracker):
    def init(self, image, box):
        self.box = box

    def update(self, image):
        np.asarray(image)[0, 0].sum()
        return self.box


(job,) = sys.argv[1:]
OTB._download = OTB._check_integrity = ExperimentOTB.plot_curves = lambda *arguments: None
experiment = ExperimentOTB("datasets/otb100", 2015, "out" if job == "run" else "results", "out")
if job == "run":
    experiment.run(Reader("Reader"))
else:
    labels = [path.name for path in Path("results/OTB2015").iterdir()]
    for label, scores in experiment.report(labels).items():
        print(label, scores["overall"]["success_score"], scores["overall"]["precision_score"])
