"""scripts/record-kernels: its check on the model's own results. tb/torch has its recording."""

import json
import runpy
import subprocess
import sys

import pytest

import mmalab


@pytest.fixture
def script(root, package_environment):
    def call(*arguments, status=0):
        command = [sys.executable, root / "scripts/record-kernels", *arguments]
        result = subprocess.run(
            command, env=package_environment, capture_output=True, text=True, check=False
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return call


def test_a_record_is_checked_by_its_rows_and_its_digests(root, script, tmp_path):
    parts = runpy.run_path(root / "scripts/record-kernels")
    planned = {case["name"]: case for case in parts["planned_cases"](0)}
    kernels = {
        "matmul-tf32-ragged": {"kernel": "cutlass2", "input_rounding": "rna"},
        "scaled_mm-tensor-fast-ragged": {"kernel": "cublas-fp8-fast"},
    }
    cases = []
    for name, options in kernels.items():
        case = planned[name] | {"shape": (9, 42, 16), "repeats": True, "kernels": ["its_name"]}
        d = mmalab.gemm(**parts["operands_of"](case), arch="ada", codes=True, **options)
        rows = {row: d[row].tobytes().hex() for row in parts["kept_rows"](case)}
        cases.append(case | {"sha256": mmalab.sha256(d), "rows": rows})

    def check(*arguments, status):
        about = {
            "kind": parts["RECORD_KIND"],
            "torch": "none",
            "device": "the model",
            "target": "sm_89",
        }
        (tmp_path / "r.json").write_text(json.dumps(about | {"cases": cases}))
        result = script("check", tmp_path / "r.json", *arguments, status=status)
        return result.stdout + result.stderr

    text = check(status=0)
    for part in "inputs rna, schedule steps=residue(32)", "    its_name", "2 of 2 results":
        assert part in text
    cases[1]["sha256"] = "0" * 64
    assert "only its kept rows are reproduced" in check("--only", "scaled", status=1)
    cases[1]["inputs_sha256"] = "0" * 64
    assert "does not give the operands" in check("--only", "scaled", status=2)
