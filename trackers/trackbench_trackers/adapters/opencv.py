"""OpenCV's trackers. Any field of a tracker's `Params` can be given with `--set`."""

import ctypes
import random
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from trackbench import Box, Image, Reply, TrackbenchError


class OpenCv:
    """Whole-pixel boxes on BGR images. When OpenCV reports the target lost, there is no answer."""

    kind: str
    model_files: tuple[str, ...] = ()
    smallest_side_px = 2

    def __init__(self, **settings: Any) -> None:
        if not hasattr(cv2, f"Tracker{self.kind}"):
            raise TrackbenchError(
                f"this build of OpenCV has no {self.kind} tracker; uninstall the other OpenCV "
                "packages and reinstall opencv-contrib-python-headless"
            )
        self._parameters = getattr(cv2, f"Tracker{self.kind}_Params")()
        fields = [name for name in dir(self._parameters) if not name.startswith("_")]
        for key in settings.keys() - set(fields):
            raise TrackbenchError(f"{self.kind} has no {key!r}; it has {', '.join(fields)}")
        if not all(Path(str(settings.get(key, ""))).is_file() for key in self.model_files):
            wanted = " ".join(f"--set {key}=FILE.onnx" for key in self.model_files)
            raise TrackbenchError(f"{self.kind} needs its model files from OpenCV's zoo: {wanted}")
        for key, value in settings.items():
            setattr(self._parameters, key, value)
        self._tracker = self._create()

    def init(self, image: Image, box: Box) -> None:
        if not self.model_files:  # These keep state across `init`; the networks do not.
            self._tracker = self._create()
        # OpenCV asserts on a box that is tiny or reaches outside the image.
        size, least = np.array(image.shape[1::-1]), self.smallest_side_px
        near = np.clip(np.round(box[:2]), 0, size - least)
        far = np.clip(np.round(box[:2]) + np.round(box[2:]), near + least, size)
        whole = np.concatenate([near, far - near]).astype(int).tolist()
        self._tracker.init(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), whole)

    def update(self, image: Image) -> Reply:
        found, box = self._tracker.update(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        return box if found else None

    def _create(self) -> Any:
        return getattr(cv2, f"Tracker{self.kind}").create(self._parameters)


class Csrt(OpenCv):
    """CSR-DCF (Lukežič et al., 2017)."""

    kind = "CSRT"
    deterministic = True


class Kcf(OpenCv):
    """Kernelised correlation filters (Henriques et al., 2015)."""

    kind = "KCF"
    deterministic = True


class Mil(OpenCv):
    """Multiple instance learning (Babenko et al., 2009)."""

    kind = "MIL"
    smallest_side_px = 6  # On less, it searches for Haar features for ever.

    def init(self, image: Image, box: Box) -> None:
        # It draws from C's generator, which would carry on from the previous sequence.
        ctypes.CDLL(None).srand(random.getrandbits(31))
        super().init(image, box)


class Nano(OpenCv):
    kind = "Nano"
    model_files = ("backbone", "neckhead")
    deterministic = True


class Vit(OpenCv):
    kind = "Vit"
    model_files = ("net",)
    deterministic = True


class DaSiamRpn(OpenCv):
    kind = "DaSiamRPN"
    model_files = ("model", "kernel_cls1", "kernel_r1")
    deterministic = True
