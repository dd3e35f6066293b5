"""mmalab convert. rounding_test.cpp checks the rounder itself."""

import json

import ml_dtypes
import numpy as np
import pytest

# The program takes these as the names of formats too.
DTYPES = ["float16", "bfloat16", "float6_e3m2fn", "float6_e2m3fn", "float4_e2m1fn"]
DTYPES += [f"float8_{name}" for name in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu")]


@pytest.fixture
def convert(run):
    def results(words, stdin=""):
        return json.loads(run("convert", "--json", *words.split(), stdin=stdin).stdout)["values"]

    return results


def texts(values):
    return [float(value).hex() for value in values]


@pytest.mark.parametrize("name", DTYPES)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_tables_agree_with_ml_dtypes(run, name):
    rows = [
        line.split() for line in run("convert", "--to", name, "--table").stdout.splitlines()[1:]
    ]
    dtype = np.dtype(name)
    codes = np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=f"u{dtype.itemsize}")
    expected = texts(codes.view(dtype).astype(np.float64))
    assert texts(row[1] for row in rows) == expected
    assert texts(float.fromhex(row[2]) for row in rows) == expected


@pytest.mark.parametrize("name", [name for name in DTYPES if name != "float8_e8m0fnu"])
@pytest.mark.filterwarnings("ignore:overflow")
def test_default_conversion_agrees_with_ml_dtypes(convert, name):
    random = np.random.default_rng(1)
    values = np.ldexp(random.integers(-4096, 4096, 2000), random.integers(-36, 8, 2000))
    values = np.append(values, [np.inf, -np.inf, -0.0]).astype(np.float32)
    results = convert(f"- --to {name}", stdin="\n".join(texts(values)))
    assert texts(result["value"] for result in results) == texts(values.astype(name))


@pytest.mark.parametrize(
    ("words", "code", "status"),
    [
        # Just above a tie, by less than a double or a 192-bit number can show.
        ("1.00048828125" + "0" * 90 + "1 --to fp16", "3c01", "rounded"),
        ("1.00048828125 --to fp16", "3c00", "rounded"),
        ("0x1.002" + "0" * 90 + "1p0 --to fp16", "3c01", "rounded"),
        ("1.00048828126 --from fp32 --to fp16", "3c00", "rounded"),
        ("4.9406564584124654e-324 --to fp64", "0000000000000001", "rounded"),
        ("1e-99999999999999999999 --to fp16 --rounding ru", "0001", "rounded"),
        ("1e99999999999999999999 --to fp16 --rounding rz", "7bff", "out of range"),
        ("-2^-24 --to fp16", "8001", "exact"),
        ("0x7e01 --to fp16", "7e01", "exact"),
        ("3f801000 --hex --from fp32 --to tf32 --rounding rna", "3f802000", "rounded"),
        ("464 --to e4m3", "7e", "rounded"),
        ("465 --to e4m3", "7f", "out of range"),
        ("1000 --to e4m3 --rounding rz", "7e", "out of range"),
        ("1000 --to e4m3 --overflow sat-finite", "7e", "out of range"),
        ("1000 --to binary8p4sf --overflow sat-none-4.1", "80", "out of range"),
        ("1000 --to binary8p4sf --overflow sat-none-4.1 --rounding rz", "7f", "out of range"),
        ("1000 --to binary8p4sf", "7f", "out of range"),
        ("-1 --to binary8p4ue", "ff", "out of range"),
        ("--to e5m2 --overflow sat-propagate -- -inf", "fc", "exact"),
        ("1e-60 --to ue8m0", "00", "out of range"),
        ("-1e-60 --to ue8m0", "ff", "out of range"),
        ("-2.5 --to int8", "fe", "rounded"),
        ("-2.5 --to int8 --rounding rd", "fd", "rounded"),
        ("1e30 --to int8", "7f", "out of range"),
        ("18446744073709551615 --to uint64", "f" * 16, "exact"),
        ("1.0625 --to e3m4 --arch own-format", "31", "exact"),
    ],
)
def test_single_values(convert, words, code, status):
    (result,) = convert(words)
    assert (result["code"], result["status"]) == (code, status)


def test_stochastic_rounding_is_seeded_and_follows_its_random_bits(convert):
    words = "- --to e4m3 --rounding sra --random-bits 2 --seed "
    first, again, other = (convert(words + seed, "1.03125\n" * 400) for seed in "112")
    assert first == again != other
    assert {(r["random"], r["value"]) for r in first} == {
        (0, "1"),
        (1, "1"),
        (2, "1"),
        (3, "1.125"),
    }


def test_properties_and_list(run):
    text = " ".join(run("convert", "--to", "e5m2").stdout.split())
    assert "NaN codes 7d to 7f, fd to ff" in text
    assert "largest 7b 57344" in text
    listed = " ".join(run("convert", "--list", "--arch", "own-format").stdout.split())
    assert "e4m3 8 1/4/3 7 448 2^-9 no yes yes" in listed
    assert "e3m4 8 1/3/4" in listed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("1", "give --to"),
        ("1 --to e9m9", "unknown format"),
        ("--to fp32 --table", "up to 16 bits"),
        ("nan --to int8", "int8 has no NaN"),
        ("1 --to int8 --overflow sat-none", "always clamps"),
        ("- --to fp16", "<stdin>:2: 'one' is not a number"),
    ],
)
def test_bad_input_is_refused(run, words, message):
    assert message in run("convert", *words.split(), stdin="1\none\n", status=2).stderr
