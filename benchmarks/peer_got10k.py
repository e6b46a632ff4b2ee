"""got10k doing a job on OTB, with its downloads and plots off. Run in got10k's environment.

peer_got10k.py score DATA RESULTS LABEL...
peer_got10k.py run DATA RESULTS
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


job, data, results, *labels = sys.argv[1:]
OTB._download = OTB._check_integrity = ExperimentOTB.plot_curves = lambda *arguments: None
experiment = ExperimentOTB(data, 2015, results, str(Path(results, "reports")))
if job == "run":
    experiment.run(Reader("Reader"))
else:
    for label, scores in experiment.report(labels).items():
        print(label, scores["overall"]["success_score"], scores["overall"]["precision_score"])
