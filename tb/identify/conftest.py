import sys
from pathlib import Path

# The tests share probe_trials.py, which is also a program.
sys.path.insert(0, str(Path(__file__).parent))
