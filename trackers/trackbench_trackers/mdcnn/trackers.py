"""The two multi-domain trackers."""

from pathlib import Path

from trackbench_trackers.mdcnn.tracking import MultiDomainTracker
from trackbench_trackers.weights.checkpoint import SHIPPED


class MDNet(MultiDomainTracker):
    """The multi-domain network of Nam and Han (2016)."""

    def __init__(
        self,
        weights: str | Path = SHIPPED / "mdnet.safetensors",
        features: str = "pooled",
        precision: str = "auto",
        device: str = "auto",
        seed: int = 0,
    ) -> None:
        super().__init__("mdnet", Path(weights), features, precision, device, seed)


class SalienceMDCNN(MultiDomainTracker):
    """A multi-domain CNN on VGG-16, whose first layers come from a salience network."""

    def __init__(
        self,
        weights: str | Path = SHIPPED / "salience-mdcnn.safetensors",
        features: str = "pooled",
        precision: str = "auto",
        device: str = "auto",
        seed: int = 0,
    ) -> None:
        super().__init__("salience-mdcnn", Path(weights), features, precision, device, seed)
