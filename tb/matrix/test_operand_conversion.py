"""A value becomes the same operand however it arrives: typed, as a value, or as a raw code."""

import math

import numpy as np
import pytest

import mmalab


@pytest.fixture
def product(run, tmp_path):
    def multiply(a, b, *options, status=0):
        (tmp_path / "a.csv").write_text(f"{a}\n")
        (tmp_path / "b.csv").write_text(f"{b}\n")
        result = run("gemm", "a.csv", "b.csv", *options, "-o", "-", cwd=tmp_path, status=status)
        return result.stderr if status else float(result.stdout)

    return multiply


@pytest.mark.parametrize(
    ("code", "value", "rule", "expected"),
    [
        ("0x0001", 2.0**-24, [], 2.0**-9),
        ("0x0001", 2.0**-24, ["--flush"], 0),
        ("0x7c00", "inf", ["--overflow", "sat-finite"], 65504 * 32768),
    ],
)
def test_raw_codes_follow_the_rule_as_values_do(product, code, value, rule, expected):
    unit = ["--arch", "h100", "--in", "fp16", *rule]
    assert product(code, "0x7800", *unit) == product(value, 32768, *unit) == expected


def test_words_must_fit_the_operand_up_to_its_largest_value(product):
    unit = ["--arch", "h100", "--in", "e5m2", "--set", "a=binary8p3se", "--set", "b=binary8p3se"]
    refusal = product(57000, 1, *unit, "--words", 2, "--word-format", "e5m2", status=2)
    assert "words of e5m2 do not fit the unit's binary8p3se" in refusal


@pytest.mark.parametrize("name", ["binary8", "mine8"])
def test_the_name_of_a_format_does_not_change_its_overflow(product, tmp_path, name):
    (tmp_path / "own.toml").write_text(
        f'[format.{name}]\nexponent_bits = 4\nfraction_bits = 3\nnan = "all-ones"\n'
        f'[[unit]]\ninputs = "{name}"\nacc = "fp32"\nwiring = "fused"\nn_fma = 4\n'
    )
    assert math.isnan(product(1000, 1, "--arch", "own.toml"))


@pytest.mark.parametrize(("value", "code"), [(-1e-50, 0xFF), (-1.0, 0xFF), (1e-50, 0), (-0.0, 0)])
def test_python_and_the_program_agree_below_the_range_of_ue8m0(run, value, code):
    assert mmalab.convert(np.array([value]), "ue8m0").codes[0] == code
    assert f" {code:02x} " in run("convert", "--to", "ue8m0", "--", value).stdout.replace("0x", "")
