"""Time `siamvgg` in each number format, on the same real video.

python benchmarks/precision.py DATA_ROOT [PRECISION...]
"""

import sys

import trackbench
from trackbench_trackers.siamese.siamvgg import SiamVGG

data, *precisions = sys.argv[1:]
reference = None
for precision in ("float32", *(precisions or ["auto"])):
    tracker = SiamVGG(precision=precision)
    row = trackbench.evaluate(tracker, "otb100", data=data, sequences=["Deer"]).iloc[0]
    reference = reference or row.fps
    print(
        f"{tracker.precision} on {tracker.device}: {row.fps:.2f} FPS, "
        f"{row.latency_p50_ms:.0f} ms a frame, {row.fps / reference:.2f}x"
    )
