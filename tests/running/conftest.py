"""Projects in which a tracker, its files or its videos can change."""

from pathlib import Path

import pytest

from builders import otb_video, write
from changing_tracker import TEMPLATE, set_ini


@pytest.fixture
def three_videos_and_an_ini():
    set_ini(1)
    for name, length in {"a": 6, "b": 7, "c": 12}.items():
        otb_video(name, [(10, 10, 14 + length, 20)] * length)


@pytest.fixture
def tracker(plugin):
    return lambda step="1", init="", load="pass": plugin(TEMPLATE.format(**locals()))


@pytest.fixture
def trax_run():
    write("core/model.py", "STEP = 1")
    write("wrapper/unrelated.py", "rate = 1")
    write(
        "wrapper/main.py",
        f"import sys, trax; sys.path.insert(0, {str(Path('core').resolve())!r})\n"
        "from model import STEP\n"
        "with trax.Server([trax.Region.RECTANGLE], [trax.Image.PATH]) as server:\n"
        "    while (request := server.wait()).type != 'quit':\n"
        "        server.status([(trax.Rectangle.create(9 + STEP, 9, 20, 20), {})])\n",
    )
    write("trackers.ini", "[T]\nprotocol = traxpython\ncommand = main\npaths = wrapper\n")
    return "run --tracker trackers.ini:T --dataset mine --in-process"
