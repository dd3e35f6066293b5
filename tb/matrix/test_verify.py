"""`mmalab verify` on results that `mmalab gemm` made, some of them tampered with."""

import hashlib
import json
import shlex

import ml_dtypes
import numpy as np
import pytest

import mmalab


class Audit:
    def __init__(self, run, folder):
        self.run = lambda *words, **options: run(*words, cwd=folder, **options)
        self.folder = folder

    def make(self, *options, shape=(12, 160, 10), dtype="f2", c=False):
        m, k, n = shape
        rng = np.random.default_rng(7)
        self.files = ["A matrix.npy", "B.npy", "C.npy"][: 2 + c]
        for name, size in zip(self.files, [(m, k), (k, n), (m, n)], strict=False):
            np.save(
                self.folder / name,
                rng.standard_normal(size).astype("f4" if name == "C.npy" else dtype),
            )
        self.run("gemm", *self.files, *options, "-o", "D.npy")
        return np.load(self.folder / "D.npy")

    def claim(self, d):
        np.save(self.folder / "D.npy", d)

    def text(self, *options, status=0, claimed="D.npy"):
        return self.run("verify", *self.files, "--claimed", claimed, *options, status=status).stdout

    def json(self, *options, status=0):
        return json.loads(self.text(*options, "--json", status=status))


@pytest.fixture
def audit(run, tmp_path):
    return Audit(run, tmp_path)


def gpus_of(candidates):
    return {unit.split()[0] for candidate in candidates for unit in candidate["units"]}


def test_one_flipped_bit_in_a_million_elements(audit):
    d = audit.make("--arch", "h100", shape=(1024, 32, 1024))
    true_code = d.view("u4")[1000, 77]
    d.view("u4")[1000, 77] ^= 1
    audit.claim(d)
    text = audit.text("--arch", "h100", status=1)
    assert "1 of 1,048,576 elements differs, by at most 1 ulp" in text
    assert f"D[1000, 77]: claimed 0x{true_code ^ 1:08x}" in text
    program, *words = shlex.split(text.splitlines()[-1])
    assert program == "mmalab"
    assert audit.run(*words).stdout.startswith(f"D[1000, 77] = 0x{true_code:08x}")


@pytest.mark.parametrize("arch", ["a100", "h100", "mi300x"])
def test_the_gpu_is_told_from_a_b_and_d(audit, arch):
    audit.make("--arch", arch)
    matches = audit.json()["matches"]
    assert gpus_of(matches) & {"v100", "a100", "h100", "mi100", "mi250", "mi300x"} == {arch}
    assert [match["schedule"] for match in matches] == ["default"]


@pytest.mark.parametrize(
    ("made", "data", "known"),
    [
        ("--arch a100 --schedule split_k=3,split_align=32", {}, ""),
        ("--arch h100 --schedule split_k=2,partial=fp16,out=fp16", {}, ""),
        ("--arch mi250 --schedule c_order=last", {"c": True}, ""),
        ("--arch a100 --schedule alpha=0.3,epilogue=separate", {"c": True}, "--alpha 0.3"),
        ("--arch a100 --in tf32 --round rna", {"dtype": "f4"}, ""),
        ("--arch h100 --in bf16", {"dtype": "f4"}, "--arch h100 --search"),
        ("--arch h100 --in e4m3 --promote 128 --out bf16", {"dtype": ml_dtypes.float8_e4m3fn}, ""),
        ("--arch b200 --in e2m1 --scale ue4m3/16", {}, "--scale ue4m3/16"),
        ("--arch a100 --kernel cutlass2-universal --split-k 7", {"shape": (8, 300, 8)}, ""),
        ("--arch a100 --kernel cutlass2:tile=64", {"shape": (8, 100, 8)}, "--kernel cutlass2"),
        ("--arch rdna4 --kernel rdna4-wave32", {}, "--arch rdna4 --search"),
        ("--arch h100 --kernel cublas-sliced --set k=8", {}, ""),
        (
            "--arch a100 --kernel cutlass2-serial --split-k 3 --out fp16",
            {"c": True},
            "--arch a100 --search --acc fp32",
        ),
        ("--arch h100 --split-k 19 --partial fp16 --out fp16", {}, "--split-k 19"),
        ("--arch a100 --set extra_bits=3", {}, "--set extra_bits=3"),
        ("--arch a100 --in tf32 --words 2", {"dtype": "f4"}, "--words 2"),
        ("--arch h100 --ozaki 9", {"dtype": "f8"}, "--ozaki 9 --arch h100"),
    ],
)
def test_the_search_finds_a_way_to_the_same_bits(audit, made, data, known):
    d = audit.make(*made.split(), **data)
    matches = audit.json(*known.split())["matches"]
    assert made.split()[1] in gpus_of(matches)
    for match in matches[0], matches[-1]:
        audit.run("gemm", *audit.files, *shlex.split(match["arguments"]), "-o", "again.npy")
        np.testing.assert_array_equal(np.load(audit.folder / "again.npy"), d)


def test_without_a_match_the_closest_is_named(audit):
    d = audit.make("--arch", "mi300x", "--promote", "64", shape=(40, 160, 40))
    d[39, 38] *= 2
    audit.claim(d)
    result = audit.json(status=1)
    best = result["closest"][0]
    assert (result["matches"], result["mismatches"], best["schedule"]) == ([], 1, "promote=64")
    assert "mi300x" in gpus_of([best])
    assert best["differences"][0]["index"] == [39, 38]
    assert audit.text(status=1).startswith("None of ")


def test_a_narrow_accumulator_is_not_closest_for_its_large_ulps(audit):
    audit.make("--arch", "h100", "--alpha", "1.00001")
    assert "fp32" in audit.json(status=1)["closest"][0]["arguments"]


def test_a_sample_follows_its_seed(audit):
    audit.claim(-audit.make("--arch", "h100"))

    def sampled(count, seed):
        options = "--arch", "h100", "--sample", count, "--seed", seed, "--show", 1000
        result = audit.json(*options, status=1)
        indices = {tuple(entry["index"]) for entry in result["closest"][0]["differences"]}
        assert result["checked"] == len(indices) == min(count, 120)
        return indices

    assert sampled(30, 1) == sampled(30, 1) != sampled(30, 2)
    assert sampled(119, 0) < sampled(500, 0)


def test_a_sample_without_a_seed_cannot_be_foreseen(audit):
    """The claim is right in the elements of one run's sample, and nowhere else."""
    d = audit.make("--arch", "h100", shape=(70, 32, 90))
    audit.claim(-d)
    options = "--arch", "h100", "--sample", 100, "--show", 100
    first = audit.json(*options, status=1)
    forged = -d
    for difference in first["closest"][0]["differences"]:
        forged[tuple(difference["index"])] *= -1
    audit.claim(forged)
    assert f"--seed {first['seed']})" in audit.text(*options, "--seed", first["seed"])
    assert audit.json(*options, status=1)["seed"] != first["seed"]


def test_a_sample_converts_only_the_rows_and_columns_that_it_needs(audit):
    d = audit.make("--arch", "h100", "--in", "bf16", shape=(4096, 64, 8), dtype="f4", c=True)
    options = "--claimed", "D.npy", "--in", "bf16", "--sample", 5, "--seed", 1
    result = audit.run("verify", *audit.files, *options, "--arch", "h100")
    assert "A matrix.npy: fp32 to bf16 (rne): of 320 values" in result.stderr
    assert "h100" in audit.run("verify", *audit.files, *options).stdout
    audit.claim(np.nextafter(d, np.float32(0)))
    assert "5 of 5 sampled" in audit.text(*options[2:], "--arch", "h100", status=1)


def test_a_pass_says_how_strong_it_is(audit):
    d = audit.make("--arch", "h100", "--out", "fp16", shape=(32, 512, 32))
    audit.run("gemm", *audit.files, "--arch", "a100", "--out", "fp16", "-o", "a100.npy")
    apart = np.count_nonzero(np.load(audit.folder / "a100.npy") != d)
    result = audit.json("--arch", "h100")
    by_gpu = {gpu: rival for rival in result["rivals"][::-1] for gpu in gpus_of([rival])}
    assert (by_gpu["a100"]["differing"], by_gpu["a100"]["compared"]) == (apart, 1024)
    assert {"b200", "rtx5090"} <= set(result["same_gpus"])
    assert apart > 0
    assert "a100" not in result["same_gpus"]
    nearest = result["nearest_rival"]["differing"]
    assert 0 < nearest <= apart
    assert f"differs in {nearest} of 1,024" in " ".join(audit.text("--arch", "h100").split())


def test_a_digest_is_printed_checked_and_searched_for(audit):
    made = "--arch", "a100", "--kernel", "cutlass2", "--in", "bf16"
    d = audit.make(*made, shape=(6, 100, 5), dtype=ml_dtypes.bfloat16)
    digest = hashlib.sha256(d.astype("<f4").tobytes()).hexdigest()
    assert audit.run("gemm", *audit.files, *made, "--sha256").stdout == digest + "\n"

    def verify(digest, *options, status=0):
        return audit.run("verify", *audit.files, "--sha256", digest, *options, status=status)

    assert "the digest matches a100" in verify(digest.upper(), *made).stdout
    assert "steps=residue(32)" in verify(digest).stdout
    assert "were not tried" in verify(digest, "--tries", 2, status=1).stdout
    verify(digest, "--arch", "a100", "--in", "bf16", status=1)
    assert "64 hex digits" in verify(digest[:16], status=2).stderr
    for stored in ml_dtypes.bfloat16, "f4":
        narrow = d.astype(ml_dtypes.bfloat16).astype(stored)
        assert "out=bf16" in verify(hashlib.sha256(narrow.tobytes()).hexdigest(), *made).stdout


@pytest.mark.parametrize(
    "printed",
    [
        repr,
        str,
        lambda d: np.array2string(d, precision=3, floatmode="fixed", threshold=10),
        lambda d: np.array2string(d, formatter={"float": "{:.4e}".format}, threshold=10),
        lambda d: (
            "out = tensor("
            + np.array2string(d, separator=", ", precision=4)
            + ",\r\n device='cuda:0', grad_fn=<MmBackward0>)"
        ),
        lambda d: "\n".join(" ".join(f"{x:g}" for x in row) for row in d),
    ],
)
@pytest.mark.parametrize("out", ["fp32", "fp16"])
def test_a_printout_is_judged_to_the_digits_shown(audit, printed, out):
    options = "--arch", "h100", "--out", out
    d = audit.make(*options, shape=(40, 32, 30))
    (audit.folder / "D.txt").write_text(printed(d))
    text = audit.text(*options, claimed="D.txt")
    assert "to the digits shown" in text
    assert ("36 shown elements (of 1,200)" in text) == ("..." in printed(d))
    d[-2, -3] += 0.002 * max(1, abs(d[-2, -3]))
    (audit.folder / "D.txt").write_text(printed(d))
    assert "D[38, 27]: claimed" in audit.text(*options, claimed="D.txt", status=1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[1., 2.],\n [3.]]", "D.txt:2: this list shows 1 elements"),
        ("tensor([[1., 2.], [3.,", "ends before its last ']'"),
        ("[[1., x]]", "'x' is not a number"),
        ("[[1.], 2.]", "a number stands where a list belongs"),
        ("[[1., 2.]]\n[[1., 2.]]", "keep one array in a file"),
        ("[[1., 2., ..., 3., 4.], [1., 2., ..., 3., 4.]]", "shows 2 x 4, and the product is 2 x 2"),
    ],
)
def test_a_damaged_printout_is_refused(audit, text, cause):
    audit.make("--arch", "h100", shape=(2, 4, 2))
    (audit.folder / "D.txt").write_text(text)
    assert cause in audit.run("verify", *audit.files, "--claimed", "D.txt", status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "Out[3]: \ntensor([[3., 4.]])",
        "torch.Size([1, 2])\ntensor([[3., 4.]])",
        "tensor([[3., 4.]]) torch.Size([1, 2])",
        "[12:00:01] [INFO] d[0] = [3. 4.]",
        "```\n[[3. 4.]]\n```",
        "# as in [[1, 2]]\nrange [0, 9]\n3,4",
    ],
)
def test_text_around_a_printout_is_skipped(audit, text):
    (audit.folder / "A.txt").write_text(text)
    np.save(audit.folder / "B.npy", np.array([[1], [10]], "f2"))
    assert float(audit.run("gemm", "A.txt", "B.npy", "--arch", "h100", "-o", "-").stdout) == 43


@pytest.mark.parametrize(
    "text", ["tensor({}, device='cuda:0')", "array({}, dtype=float32)", "np.float32({})"]
)
def test_a_dot_product_prints_without_brackets(audit, text):
    np.save(audit.folder / "x.npy", np.array([0.5, 3], "f2"))
    audit.files = ["x.npy", "x.npy"]
    for value, status in ("9.2500", 0), ("9.2501", 1):
        (audit.folder / "D.txt").write_text(text.format(value))
        audit.text("--arch", "h100", claimed="D.txt", status=status)


def test_a_narrow_result_does_not_match_digits_that_it_lacks(audit):
    d = audit.make("--arch", "h100", shape=(4, 16, 4))
    (audit.folder / "D.txt").write_text(str(d))
    audit.text("--arch", "h100", "--out", "bf16", claimed="D.txt", status=1)
    found = json.loads(audit.text("--arch", "h100", "--search", "--json", claimed="D.txt"))
    assert {match["format"] for match in found["matches"]} == {"fp32"}


def test_a_narrow_result_is_found_when_printed_as_float32(audit):
    d = audit.make("--arch", "h100", "--out", "fp16", shape=(12, 32, 10))
    (audit.folder / "D.txt").write_text(repr(d.astype("f4")))
    assert "out=fp16" in audit.text("--arch", "h100", "--search", claimed="D.txt")


@pytest.mark.parametrize(("parts", "options"), [(19, []), (67, ["--kernel", "cublas"])])
def test_a_deep_k_may_be_split_in_any_count(audit, parts, options):
    unit = "--arch", "h100", "--instr", "wgmma", "--acc", "fp32"
    audit.make(*unit, "--kernel", "cublas", "--split-k", str(parts), shape=(4, 320 * parts, 4))
    assert f"split_k={parts}," in audit.text(*unit, "--search", *options)


def test_any_kernel_may_be_split_in_a_rare_count(audit):
    unit = "--arch", "a100", "--instr", "mma", "--acc", "fp32"
    audit.make(*unit, "--kernel", "cutlass2-universal", "--split-k", "19", shape=(2, 1350, 16))
    assert "split_k=19," in audit.text(*unit, "--search")


def test_an_operand_may_not_leave_elements_out(audit):
    (audit.folder / "A.txt").write_text("[1., 2., ..., 3., 4.]")
    result = audit.run("gemm", "A.txt", "A.txt", "--arch", "h100", "-o", "-", status=2)
    assert "leaves elements out" in result.stderr


def test_a_claim_may_be_codes_wider_values_or_text(audit):
    d = audit.make("--arch", "h100")
    np.savetxt(audit.folder / "D.csv", d, "%.9g", ",")
    assert "matches h100" in audit.text("--arch", "h100", claimed="D.csv")
    for same in d.view("u4"), d.astype(">f8"), np.asfortranarray(d), d.astype("f2"):
        audit.claim(same)
        audit.text("--arch", "h100")
    wide = d.astype("f8")
    wide[2, 3] = np.nextafter(wide[2, 3], 0)
    audit.claim(wide)
    assert audit.json("--arch", "h100", status=1)["mismatches"] == 1
    audit.claim(d.astype(ml_dtypes.bfloat16).astype("f4"))
    assert "try --out bf16" in audit.text("--arch", "h100", status=1)


def test_nan_bits_and_zero_signs_count(audit):
    audit.files = ["a.npy", "b.npy"]
    np.save(audit.folder / "a.npy", np.array([[np.nan], [0]], "f2"))
    np.save(audit.folder / "b.npy", np.ones((1, 1), "f2"))
    audit.claim(np.array([[0x7FFFFFFF], [0]], "u4").view("f4"))
    audit.text("--arch", "h100")
    audit.claim(np.array([[np.nan], [-0.0]], "f4"))
    assert "2 of 2 elements differ; 1 only in a NaN's bits" in audit.text(
        "--arch", "h100", status=1
    )


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (np.transpose, (), "D.npy is 10 x 12, and the product is 12 x 10"),
        (lambda d: d.astype("u2"), ("--arch", "h100"), "name their format with --out"),
        (np.copy, ("--in", "binary8p4se"), "no unit fits"),
        (np.copy, ("--set", "n_fmas=4"), "n_fmas"),
        (np.copy, ("--sha256", "0" * 64), "excludes"),
        (np.copy, ("--sample", "0"), "--sample"),
    ],
)
def test_bad_input_is_no_verdict(audit, change, options, cause):
    audit.claim(change(abs(audit.make("--arch", "h100"))))
    assert (
        cause in audit.run("verify", *audit.files, "--claimed", "D.npy", *options, status=2).stderr
    )


def test_an_empty_claim_is_no_match(audit):
    audit.make("--arch", "h100", shape=(0, 4, 4))
    audit.text("--arch", "h100", status=2)


@pytest.mark.long
def test_a_search_at_full_size(audit):
    d = audit.make("--arch", "a100", "--out", "fp16", shape=(1024, 1024, 1024))
    assert gpus_of(audit.json()["matches"]) == {"a100", "ada", "rtx3060", "t4"}
    d.view("u2")[5, 1023] ^= 1
    audit.claim(d)
    result = audit.json(status=1)
    assert result["mismatches"] == 1
    assert "a100" in gpus_of(result["closest"][:1])


@pytest.mark.parametrize(
    "prefix", ["[rank0]: ", "[rank3]:", "0: ", "[0] ", "[1,0]<stdout>:", "12:00:0{} INFO (pid=7) "]
)
def test_a_loggers_prefix_is_skipped_on_each_line(audit, prefix):
    d = audit.make("--arch", "h100", shape=(40, 16, 30))
    text = "\n".join(prefix.format(i % 10) + line for i, line in enumerate(repr(d).splitlines()))
    (audit.folder / "D.txt").write_text(text)
    assert "in all 36 shown" in audit.text("--arch", "h100", claimed="D.txt")


@pytest.mark.parametrize(
    ("shape", "cause"),
    [("(9,)", "a printout of 9, and the product is 1 x 8"), ("(3,)", "its shape= says 3")],
)
def test_a_printouts_shape_must_be_that_of_d(audit, shape, cause):
    d = audit.make("--arch", "h100", shape=(1, 16, 8))[0]
    text = "array([{}, {}, ..., {}, {}],\n shape=SHAPE, dtype=float32)".format(*d[[0, 1, 6, 7]])
    (audit.folder / "D.txt").write_text(text.replace("SHAPE", "(8,)"))
    audit.text("--arch", "h100", claimed="D.txt")
    (audit.folder / "D.txt").write_text(text.replace("SHAPE", shape))
    assert cause in audit.run("verify", *audit.files, "--claimed", "D.txt", status=2).stderr


def test_an_emulated_pass_names_its_rivals(audit):
    method = "--in", "tf32", "--words", 2
    d = audit.make("--arch", "a100", *method, dtype="f4")
    audit.run("gemm", *audit.files, "--arch", "h100", *method, "-o", "h100.npy")
    apart = np.count_nonzero(np.load(audit.folder / "h100.npy") != d)
    result = audit.json("--arch", "a100", *method)
    assert "ada" in result["same_gpus"]
    rivals = [rival for rival in result["rivals"] if "h100 wgmma tf32 -> fp32" in rival["units"]]
    assert [rival["differing"] for rival in rivals] == [apart]
    assert apart > 0


@pytest.mark.parametrize("method", [{"words": 2, "inputs": "bf16"}, {"moduli": 8}])
def test_a_sample_of_an_emulated_product_computes_its_own_elements(method):
    rng = np.random.default_rng(3)
    a, b, c = (rng.standard_normal(s, "f4") for s in ((2, 1, 20, 24), (3, 24, 15), (15,)))
    emulate = mmalab.multiword if "words" in method else mmalab.ozaki
    d = emulate(a, b, c, arch="a100", **method)
    d = d if "words" in method else d.values
    for claimed, mismatches in (d, 0), (-d, 7):
        result = mmalab.verify(a, b, c, claimed=claimed, arch="a100", sample=7, seed=2, **method)
        assert result.mismatches == mismatches


def test_a_verification_prints_as_a_few_lines():
    a = np.random.default_rng(3).standard_normal((8, 64)).astype("f2")
    d = mmalab.gemm(a, a.T, arch="a100")
    lines = repr(mmalab.verify(a, a.T, claimed=d, arch="a100")).splitlines()
    assert lines[:3] == [
        "Verification: reproduced in all 64 elements",
        "  unit: a100 mma fp16 -> fp32",
        "  schedule: default",
    ]
    assert len(lines) == 4
    assert "nearest rival" in lines[3]
    assert "64 of 64 elements differ" in str(mmalab.verify(a, a.T, claimed=-d, arch="a100"))
    assert "gives the digest" in str(mmalab.verify(a, a.T, sha256="0" * 64, arch="a100"))


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ("--beta 2", "beta has no effect without C"),
        ("--round-seed 3", "has no effect without a stochastic mode"),
        ("--round rz", "the input rounding has no effect"),
        ("--set random_bits=4", "random_bits has no effect"),
        ("--split-order tree", "split_order has no effect without split_k"),
        ("--set seed=4", "seed has no effect without a stochastic rounding"),
        ("--c-order first", "c_order has no effect without C"),
        ("--out-rounding rz", "out_rounding has no effect without a narrower out"),
        ("--out-rounding rz --out fp16 --set seed=4 --set rounding=sra", None),
        ("--kernel cutlass2-serial", None),
        ("--in bf16 --round sra --round-seed 3", None),
    ],
)
def test_an_option_that_does_nothing_gets_a_note(audit, options, note):
    words = "--arch", "h100", *options.split()
    audit.make(*words, shape=(2, 8, 2))
    for command in ("gemm", "-o", "-"), ("verify", "--claimed", "D.npy"):
        notes = audit.run(*command, *audit.files, *words).stderr
        assert note in notes if note else "no effect" not in notes


def test_python_warns_of_an_idle_option():
    with pytest.warns(mmalab.IdleOptionWarning, match="beta has no effect"):
        assert mmalab.verify([1.0], [2.0], claimed=2.0, arch="h100", beta=2)


def test_a_printed_command_runs_for_paths_that_start_with_a_dash(audit):
    audit.claim(-audit.make("--arch", "h100", shape=(2, 8, 2)))
    (audit.folder / "B.npy").rename(audit.folder / "-B.npy")
    (audit.folder / "-d.toml").write_text('base = "h100"\n')
    np.save(audit.folder / "-bias.npy", np.ones(2))
    words = "--arch=-d.toml", "--bias=-bias.npy", "--claimed", "D.npy", "--show", 4
    text = audit.run("verify", *words, "--", audit.files[0], "-B.npy", status=1).stdout
    command = next(line for line in text.splitlines() if line.startswith("  mmalab"))
    assert audit.run(*shlex.split(command)[1:]).stdout.startswith("D[0, 0] = ")


def test_a_result_keeps_the_mode_of_the_file_that_it_replaces(audit):
    audit.make("--arch", "h100", shape=(2, 8, 2))
    (audit.folder / "D.npy").chmod(0o640)
    audit.make("--arch", "h100", shape=(2, 8, 2))
    assert (audit.folder / "D.npy").stat().st_mode & 0o777 == 0o640
