"""Lay out the long OTB videos once more, as a workspace of vot-toolkit's."""

import shutil
from pathlib import Path

from inputs import as_workspace, link

ONE_PASS = (
    "title: one pass\nexperiments:\n  unsupervised:\n    type: unsupervised\n    repetitions: 1\n"
)

if (root := Path("long-otb")).exists():
    videos, copies = sorted(root.glob("datasets/otb100/*")), root / "as-vot"
    for video in videos:
        for number, image in enumerate(sorted(video.glob("img/*")), start=1):
            link(copies / video.name / f"color/{number:08d}.jpg", image.resolve())
        shutil.copy(video / "groundtruth_rect.txt", copies / video.name / "groundtruth.txt")
        (copies / video.name / "sequence").write_text("channels.color=color/%08d.jpg\nfps=30\n")
    (copies / "list.txt").write_text("".join(f"{video.name}\n" for video in videos))
    as_workspace(root / "running", copies, ["Reader"])
    (root / "running/stack.yaml").write_text(ONE_PASS)
