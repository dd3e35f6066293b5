"""The `mmalab` command: it becomes the program that the package carries."""

import os
import signal
import sys
from pathlib import Path

PROGRAM = Path(__file__).parent / "bin" / "mmalab"


def main() -> int:
    if not PROGRAM.exists():
        print("mmalab: this package was built with MMALAB_PROGRAM=OFF", file=sys.stderr)
        return 2
    # Python ignores this signal, and a program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # For `mmalab study`, which comes back to Python.
    os.environ["MMALAB_PYTHON"] = os.environ.get("MMALAB_PYTHON") or sys.executable
    os.execv(PROGRAM, ["mmalab", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
