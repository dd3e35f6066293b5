"""Runs other programs, and shows all that one printed if it ends in the wrong way."""

import subprocess


def call(*command, status=0, **options):
    """Checks the exit status, unless that is None."""
    words = list(map(str, command))
    result = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    assert status in (None, result.returncode), f"{words[0]}\n{result.stdout}{result.stderr}"
    return result


def output_of(*command, **options):
    return call(*command, **options).stdout
