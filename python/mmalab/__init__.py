"""Bit-exact matrix products of GPU matrix units, on a CPU.

>>> import mmalab
>>> float(mmalab.dot([-8192, -0.5, -0.25, -0.125], [1024, 1, 1, 1], 2**23, arch="h100"))
-0.75
"""

import importlib
from typing import Any

from mmalab._arrays import Encoded
from mmalab._convert import Converted, Quantised, convert, decode, encode, quantise, recipes
from mmalab._core import Error, Format, Report
from mmalab._core import version as __version__
from mmalab._emulation import OzakiProduct, multiword, ozaki
from mmalab._files import Layer, load, save
from mmalab._gemm import dot, gemm, prepare
from mmalab._options import GemmOptions
from mmalab._prepared import Prepared
from mmalab._refinement import Refinement, refine
from mmalab._request import ConversionWarning, IdleOptionWarning
from mmalab._units import Unit, gpus, unit, units
from mmalab._verify import Candidate, Difference, Rival, Verification, explain, sha256, verify

__all__ = [
    "Candidate",
    "ConversionWarning",
    "Converted",
    "Difference",
    "Encoded",
    "Error",
    "Format",
    "GemmOptions",
    "IdleOptionWarning",
    "Layer",
    "OzakiProduct",
    "Prepared",
    "Quantised",
    "Refinement",
    "Report",
    "Rival",
    "Unit",
    "Verification",
    "__version__",
    "convert",
    "decode",
    "dot",
    "encode",
    "explain",
    "gemm",
    "gpus",
    "load",
    "multiword",
    "ozaki",
    "prepare",
    "quantise",
    "recipes",
    "refine",
    "save",
    "sha256",
    "unit",
    "units",
    "verify",
]


def __getattr__(name: str) -> Any:
    """mmalab.torch is imported on first use, since PyTorch is optional."""
    if name == "torch":
        return importlib.import_module("mmalab.torch")
    raise AttributeError(f"module 'mmalab' has no attribute {name!r}")
