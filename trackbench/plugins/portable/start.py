"""The script that a tracker's own interpreter is started with. Any Python 3 can parse it."""

import os
import sys
import types

PACKAGE = "_trackbench"  # Under its real name, the tracker could import the rest of the toolkit.


def main() -> None:
    descriptors = [int(word) for word in sys.argv[1:]]
    del sys.argv[1:]  # Research code often parses the command line on import.
    here = os.path.dirname(os.path.abspath(__file__))  # noqa: PTH100, PTH120
    sys.path[:] = [one for one in sys.path if os.path.realpath(one) != os.path.realpath(here)]
    needed = "--python needs Python 3.8 or later, with numpy"
    if sys.version_info[:2] < (3, 8):  # noqa: UP036
        os.write(descriptors[-1], ("is Python " + sys.version.split()[0] + "; " + needed).encode())
        sys.exit(1)
    try:
        __import__("numpy")
    except ImportError as error:
        os.write(descriptors[-1], ("cannot import numpy (" + str(error) + "); " + needed).encode())
        sys.exit(1)
    package = sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
    package.__path__ = [os.path.dirname(os.path.dirname(here))]  # noqa: PTH120
    __import__(PACKAGE + ".plugins.portable.serve", fromlist=["serve"]).serve(descriptors)


if __name__ == "__main__":
    main()
