"""Studies: from a question in a TOML file to tables and plots. See docs/studies.md.

results = mmalab.study.run("studies/hopper-promotion.toml", "out")
"""

from .plan import Plan
from .runner import load, merge, redraw, run

__all__ = ["Plan", "load", "merge", "redraw", "run"]
