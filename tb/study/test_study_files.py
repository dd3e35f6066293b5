"""A study file is expanded as the manual says, and a bad one is refused with the place."""

import re

import numpy as np
import pytest

import mmalab
from mmalab import study

SWEEP = '[[sweep]]\narch = "h100"\n'


def axes_of(plan, *names):
    return [tuple(point.axes[name] for name in names) for point in plan.accuracy_points]


def test_sweeps_are_cross_products_under_all(write):
    plan = study.load(
        write("""
        all = { arch = "h100", k = 1e3, set.extra_bits = { from = -2, to = 2, step = 4 } }
        [[sweep]]
        k = { from = 10, to = 1000, times = 10 }
        set.extra_bits = 2
        [[sweep]]
    """)
    )
    assert axes_of(plan, "k", "set.extra_bits") == [(10, 2), (100, 2), (1000, 2), (1000, -2)]


def test_missing_units_are_skipped_only_on_request(write):
    text = 'sweep = { arch = ["v100", "a100"], inputs = "bf16" }'
    with pytest.raises(mmalab.Error, match="sweep 1 at arch = 'v100'"):
        study.load(write(text))
    plan = study.load(write(f"skip_missing_units = true\n{text}"))
    assert (axes_of(plan, "arch"), len(plan.skipped)) == ([("a100",)], 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_study(write, tmp_path, encoding):
    text = f'question = """Größe\nzwei"""\n{SWEEP}'
    (tmp_path / "windows.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert study.load(tmp_path / "windows.toml").file.sha256 == study.load(write(text)).file.sha256


def test_the_manuals_examples_load(root, write, tmp_path):
    for name, shape in (("x", (3, 8)), ("w", (8, 2))):
        np.save(tmp_path / f"{name}.npy", np.ones(shape))
    examples = re.findall(r"```toml\n(.*?)```", (root / "docs/studies.md").read_text(), re.DOTALL)
    assert len(examples) > 3
    for example in examples:
        assert study.load(
            write(example if "[[sweep]]" in example else examples[0] + example)
        ).points


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"there is no \[\[sweep\]\]"),
        ("seed = 1\n[[sweep]\n", "line 2"),
        ("a = " + "[" * 5000, "recursion"),
        (
            "seed = " + ("{" + "a." * 31 + "a=") * 99 + "1" + "}" * 99 + f"\n{SWEEP}",
            "recursion|whole number",
        ),
        (f"{SWEEP}k = {{ from = 1, to = 10000 }}\n" * 9999, "sweep 11: 110,000 points are more"),
        (f"sed = 1\n{SWEEP}", "unknown key 'sed'; did you mean 'seed'"),
        (f"seed = -1\n{SWEEP}", "seed: expected a whole number"),
        (f"title = 3\n{SWEEP}", "title: expected text"),
        ("sweep = 3", "sweep 1: expected a table"),
        ("[[sweep]]\nk = 3", "sweep 1: arch is missing"),
        ('[[sweep]]\narch = "h1000"', "sweep 1: .*h1000"),
        ('skip_missing_units = true\nsweep = { arch = ["h100", "h1000"] }', "h1000"),
        ('skip_missing_units = true\nsweep = { arch = "h100", inputs = ["fp16", "fp61"] }', "fp61"),
        (f"{SWEEP}n_fma = 4", r"a knob is set\.n_fma"),
        (f"{SWEEP}seed = 4", r"seed belongs above the first table"),
        (f"{SWEEP}set.n_fma = [4, 0]", r"sweep 1 at set\.n_fma = 0: .*n_fma"),
        (f"{SWEEP}set.nfma = 4", "nfma"),
        (f"{SWEEP}set.n_fma = nan", "expected a finite number"),
        (f"{SWEEP}set.n_fma = [[4]]", "expected a finite number"),
        (f"{SWEEP}set.n_fma = 1979-05-27", "expected a finite number"),
        (f"{SWEEP}k = []", "k: the list is empty"),
        (f"{SWEEP}k = 0", "k: expected a whole number from 1"),
        (f"{SWEEP}k = true", "k: expected a whole number"),
        (f"{SWEEP}k = {{ from = 9, to = 1 }}", "k: range: to: expected"),
        (f"{SWEEP}k = {{ from = 1, to = 1000000 }}", "more than 10,000 values"),
        (f"{SWEEP}k = 1e7", r"trials x \(rows \+ columns\) x k is above"),
        (f"{SWEEP}k = 1\nrows = 4096\ncolumns = 4096", "trials x rows x columns is above"),
        (f'{SWEEP}workload = "gaussian"', "unknown workload 'gaussian'"),
        (f"{SWEEP}schedule.promote = 0", "promot"),
        (f'{SWEEP}schedule = "promote"', "not a schedule's NAME=VALUE"),
        (f"{SWEEP}moduli = 14", "moduli does not apply to the application 'product'"),
        (f'{SWEEP}application = "ozaki"\ninputs = "fp16"', "int8"),
        (f'{SWEEP}application = "refinement"\nblock = 128', "block must be below size"),
        (f"{SWEEP}[workload.uniform]\nlow = 2", "low is above high"),
        (f"{SWEEP}[workload.normal]\nmean = nan", "mean: expected a number"),
        (f'{SWEEP}[workload.mine]\na = "no.npy"\nb = "no.npy"', r"\[workload\.mine\]: .*no\.npy"),
        (f'properties = "order"\n{SWEEP}', "properties: unknown value 'order'"),
        (f"{SWEEP}[kappa.x]\na = 1", r"\[kappa\.x\]: b needs a list"),
        (f"{SWEEP}[kappa.x]\na = 0.1\nb = 1", "a lists 0.1, which is no value of fp16"),
        (f"{SWEEP}[kappa.x]\na = {{ min = 1e6, max = 1e7 }}\nb = 1", "fp16 has no value of a"),
        (f'{SWEEP}[cost]\nmetric = "bias_ulps"', "metric: unknown value"),
        (f'{SWEEP}[cost]\nmetric = "backward_error"', "no point has the metric"),
        (f"cost = true\n{SWEEP}k = {{ from = 1, to = 99 }}", "99 are more than the limit of 48"),
        (f'{SWEEP}[[plot]]\ny = "relative"\nx = "kk"', "plot 1: unknown axis 'kk'"),
        (f'{SWEEP}[[plot]]\ny = "crt_failures"', "plot 1: no point has crt_failures"),
        ("#" * 2**20 + "\n", "at most 1 MiB"),
    ],
    ids=lambda text: text.removeprefix(SWEEP)[:32],
)
def test_a_bad_file_is_refused_with_the_cause_and_the_place(write, text, message):
    file = write(text)
    with pytest.raises(mmalab.Error, match=f"^{re.escape(str(file))}: .*(?:{message})"):
        study.load(file)


@pytest.mark.parametrize(
    ("a", "k", "message"),
    [
        (np.ones((2, 5)), 1, "the shapes do not fit"),
        (np.ones(3), 1, "a study needs a matrix"),
        (np.array([[1, np.inf, 1]]), 1, r"inf at \[0, 1\]"),
        (np.ones((2, 3), np.uint16), 1, "raw codes"),
        (np.ones((2, 3)), 4, "only 3 products"),
    ],
)
def test_bad_matrices_are_refused(write, tmp_path, a, k, message):
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", np.ones((3, 2)))
    text = f'{SWEEP}workload = "mine"\nk = {k}\n[workload.mine]\na = "a.npy"\nb = "b.npy"'
    with pytest.raises(mmalab.Error, match=message):
        study.load(write(text))


def test_a_huge_sweep_is_refused_without_being_expanded(run, write, tmp_path):
    axes = (f"{name} = {{ from = 1, to = 1000 }}" for name in ("k", "rows", "columns", "set.seed"))
    result = run("study", write(SWEEP + "\n".join(axes)), "-o", tmp_path / "out", status=2)
    assert "1,000,000,000,000 points are more than the limit of 100,000" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "line, schedule",
    [
        ('schedule.steps = "deal(4,8) add(tree)"', [("steps", "deal(4,8) add(tree)")]),
        ('schedule.kernel = "cutlass2:tile=64"', [("kernel", "cutlass2:tile=64")]),
        ('schedule = "steps=deal(2,16), out=bf16"', [("steps", "deal(2,16)"), ("out", "bf16")]),
    ],
)
def test_a_schedule_setting_may_hold_commas_and_equals_signs(write, line, schedule):
    (point,) = study.load(write(SWEEP + line)).accuracy_points
    assert list(point.job.schedule) == schedule
