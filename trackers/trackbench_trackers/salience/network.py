"""The salience network: VGG-16, transposed convolutions to full size, and a 1×1 convolution."""

from torch import Tensor, nn

from trackbench_trackers.weights.loading import NetworkLoader
from trackbench_trackers.weights.vgg16 import BLOCKS, vgg_blocks

# The paper gives neither widths nor skip connections.
DECODER_CHANNELS = (128, 64, 32, 16)


class SalienceNetwork(nn.Module):
    """Maps pixels (n, 3, side, side) to logits (n, side, side). It learns at `side_px`."""

    def __init__(self, side_px: int) -> None:
        super().__init__()
        self.side_px = side_px
        self.encoder = vgg_blocks(5, padded=True)
        deepest, *shallower = (widths[-1] for widths in reversed(BLOCKS))
        self.upsamplers = nn.ModuleList(
            nn.ConvTranspose2d(before, after, 4, stride=2, padding=1)
            for before, after in zip((deepest, *DECODER_CHANNELS), DECODER_CHANNELS, strict=False)
        )
        self.skips = nn.ModuleList(
            nn.Conv2d(before, after, 1)
            for before, after in zip(shallower, DECODER_CHANNELS, strict=True)
        )
        self.output = nn.Conv2d(DECODER_CHANNELS[-1], 1, 1)

    def forward(self, maps: Tensor) -> Tensor:
        finer = []
        for layer in self.encoder:
            if isinstance(layer, nn.MaxPool2d):
                finer.append(maps)
            maps = layer(maps)
        for upsample, skip in zip(self.upsamplers, self.skips, strict=True):
            maps = (upsample(maps) + skip(finer.pop())).relu()
        logits: Tensor = self.output(maps)[:, 0]
        return logits


LOADER = NetworkLoader("salience", SalienceNetwork)
