"""Finds the package in the build tree, and this folder's own modules."""

import os
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("MMALAB_BUILD", HERE.parents[1] / "build"))
sys.path[:0] = [str(BUILD / "python"), str(HERE)]
