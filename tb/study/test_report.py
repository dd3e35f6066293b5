"""What a study writes: users' words stay words, and the Pareto front is one."""

import base64
import csv
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import mmalab
from mmalab import study

TITLE = '</title><script>alert("title")</script>'
LABELS = ["=1+1", '<img src=x onerror="alert(1)">', '_a, "b"\n$\\frac$ 日本', "@x", "-2"]
WORKLOAD, SUBSET = "+<b>load</b>", "<i>subset</i>\n@ arch=v100"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    title, labels, workload, subset = map(json.dumps, (TITLE, LABELS, WORKLOAD, SUBSET))
    (folder / "question.toml").write_text(f"""
        title = {title}
        question = {title}
        seed = 5
        properties = "monotonicity"
        workload.{workload}.kind = "normal"
        kappa.{subset} = {{ k = 1, a = 1, b = 1 }}
        sweep = {{ label = {labels}, arch = "v100", workload = {workload}, k = [8, 64] }}
        [[plot]]
        title = {title}
        x = "k"
        y = "bias_ulps"
        panels = "workload"
        [[plot]]
        y = "correctly_rounded"
        where.k = 8
    """)
    study.run(folder / "question.toml", folder / "out")
    return folder / "out"


def test_labels_stay_text_in_html(out):
    page = Page(out / "report.html")
    assert {TITLE, SUBSET, WORKLOAD, *LABELS} <= set(page.texts)
    assert "script" not in [tag for tag, _ in page.tags]
    assert not any(name.startswith("on") for _, attributes in page.tags for name in attributes)


def test_the_report_holds_its_plots_and_every_link_leads_into_it(out):
    attributes = [attributes for _, attributes in Page(out / "report.html").tags]
    links = {each["href"] for each in attributes if "href" in each}
    assert "#point-11" in links
    assert links <= {f"#{each['id']}" for each in attributes if "id" in each}
    sources = [each["src"] for each in attributes if "src" in each]
    assert len(sources) == 2
    for number, source in enumerate(sources, 1):
        svg = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert svg == (out / f"plots/plot-{number}.svg").read_bytes()
        assert ElementTree.fromstring(svg).tag.endswith("svg")
        assert (out / f"plots/plot-{number}.pdf").read_bytes().startswith(b"%PDF")


def test_labels_stay_text_in_csv_and_are_unchanged_in_json(out):
    rows = rows_of(out / "accuracy.csv")
    assert {row["label"] for row in rows} == {"'=1+1", *LABELS[1:3], "'@x", "'-2"}
    assert {row["workload"] for row in rows} == {f"'{WORKLOAD}"}
    results = json.loads((out / "results.json").read_text())
    assert {row["axes"]["label"] for row in results["accuracy"]} == set(LABELS)


def test_a_subsets_name_stays_a_comment_in_a_vector_file(run, out):
    assert "1 of 1 vectors match" in run("replay", out / "kappa.vec").stdout


def test_the_csv_is_tidy_and_agrees_with_the_json(out):
    rows = rows_of(out / "accuracy.csv")
    assert {(row["mmalab"], row["study_seed"]) for row in rows} == {(mmalab.__version__, "5")}
    results = json.loads((out / "results.json").read_text())
    assert [(int(row["point"]), row["metric"], float(row["value"])) for row in rows] == [
        (point["point"], name, estimate["value"])
        for point in results["accuracy"]
        for name, estimate in point["metrics"].items()
    ]
    assert mmalab.unit(out / "designs/d1.toml") == mmalab.unit("v100")


def test_a_designs_cost_is_that_of_the_cost_command(compute, run, tool):
    tool("yosys")
    (front,) = compute("""
        cost.gpus = []
        sweep = { arch = "h100", inputs = "int8", k = 8, set = { n_fma = 1, acc = "int16" } }
    """)["pareto"]
    unit = "--arch", "h100", "--in", "int8", "--set", "n_fma=1", "--set", "acc=int16"
    cost = json.loads(run("cost", *unit, "--json").stdout)
    (row,) = front["points"]
    assert (row["transistors"], row["depth"]) == (cost["transistors"], cost["depth"])
    assert row["on_front"] and row["synthesiser"].startswith("Yosys")


@pytest.mark.long
def test_the_pareto_front_has_the_figures_of_cost_and_marks_gpus(run, tool, write, tmp_path):
    tool("yosys")
    # The least unit of a GPU, since synthesis is slow.
    file = write("""
        cost.gpus = "mi100"
        plot.y = "relative"
        [[sweep]]
        arch = "h100"
        inputs = "int8"
        set.n_fma = 1
        workload = "uniform"
        k = 8
    """)
    results = study.run(file, tmp_path / "out", program=run.path)
    (front,) = results["pareto"]
    assert [row["gpu"] for row in front["points"]] == ["", "mi100"]
    cost = json.loads(run("cost", "--arch", "mi100", "--in", "int8", "--json").stdout)
    gpu, lanes = front["points"][1], int(mmalab.unit("mi100", "int8").knobs["n_fma"])
    assert (gpu["transistors"], gpu["depth"]) == (cost["transistors"], cost["depth"])
    assert gpu["transistors_per_product"] == cost["transistors"] / lanes
    # Both are exact, so only the cheaper is on each front.
    for flag, name in (("transistor", "transistors_per_product"), ("depth", "depth")):
        least = min(row[name] for row in front["points"])
        assert all(row[f"on_{flag}_front"] == (row[name] == least) for row in front["points"])
    assert "mi100" in (tmp_path / "out/plots/pareto-1.svg").read_text()
    assert len(rows_of(tmp_path / "out/pareto.csv")) == 2


def test_a_gpu_without_the_formats_is_marked_by_its_datapath_for_formats_as_wide(write):
    plan = study.load(
        write("""
        cost.gpus = ["v100", "h100"]
        sweep = { arch = "a100", set.inputs = "binary8p4se", schedule.promote = 128 }
    """)
    )
    swept, landmark = plan.accuracy_points
    assert (swept.gpu, landmark.gpu) == ("", "h100")
    hopper = mmalab.unit("h100", "e4m3", a="binary8p4se", b="binary8p4se")
    assert landmark.design.knobs == hopper.knobs
    assert landmark.job == swept.job


def test_cost_without_yosys_is_refused_before_any_work(run, write, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(mmalab.Error, match="cost needs Yosys"):
        study.run(write('cost = true\nsweep.arch = "v100"'), tmp_path / "out", program=run.path)
    assert not (tmp_path / "out").exists()
