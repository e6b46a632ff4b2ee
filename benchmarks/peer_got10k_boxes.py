"""got10k scoring a one-pass benchmark with no frames listed, and with its plots off.

peer_got10k_boxes.py DATASET PATTERN_OF_ANNOTATION_FILES

It has no experiment for LaSOT or TNL2K, so OTB's is given their sequences.
"""

import io
import sys
from pathlib import Path

import numpy as np
from got10k.experiments import ExperimentOTB


class Annotations:
    """Reads what got10k's own datasets do, apart from the names of the images."""

    def __init__(self, paths):
        self.paths = [path for path in sorted(paths) if path.stat().st_size]
        self.seq_names = [path.parent.name + "".join(path.suffixes[:-1]) for path in self.paths]
        self.seq_names = [name.replace("Human4.2", "Human4") for name in self.seq_names]

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return [], np.loadtxt(io.StringIO(self.paths[index].read_text().replace(",", " ")))


class Experiment(ExperimentOTB):
    def __init__(self, dataset, pattern):
        self.dataset = Annotations(Path("datasets", dataset).glob(pattern))
        self.result_dir, self.report_dir = f"results/{dataset}", "out"
        self.nbins_iou, self.nbins_ce = 21, 51

    def plot_curves(self, labels):
        pass


experiment = Experiment(*sys.argv[1:])
labels = [path.name for path in Path(experiment.result_dir).iterdir()]
for label, scores in experiment.report(labels).items():
    print(label, scores["overall"]["success_score"], scores["overall"]["precision_score"])
