"""Load, adapt, call and time a tracker, in trackbench's interpreter or in the tracker's own.

These modules, with `core.prediction`, `core.limits` and `errors`, need only Python 3.8 and numpy
1.19. They import each other by relative names, because `serve` loads them under another name.
"""
