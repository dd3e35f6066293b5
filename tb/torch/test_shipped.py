"""The manual's page, the example and scripts/record-kernels."""

import doctest
import json
import re
import runpy
import subprocess
import sys

import pytest
import torch
import transformers

import mmalab.torch


@pytest.fixture
def gpt2():
    sizes = {"vocab_size": 384, "n_embd": 64, "n_layer": 1, "n_head": 2, "initializer_range": 0.2}
    config = transformers.GPT2Config(**sizes, bos_token_id=None, eos_token_id=None)
    return transformers.GPT2LMHeadModel(config).eval()


@pytest.mark.parametrize("name", ["pytorch.md", "tutorial-audit.md"])
def test_the_page_prints_what_it_shows(root, name):
    page = (root / "docs" / name).read_text()
    blocks = "\n".join(re.findall(r"^```pycon torch\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    example = doctest.DocTestParser().get_doctest(blocks, {}, name, None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert tried and not failed


def test_generation_misses_no_product(gpt2):
    with mmalab.torch.on("h100", inputs="bf16", strict=True) as report:
        gpt2.generate(torch.tensor([[1, 2, 3]]), max_new_tokens=2, do_sample=False)
    calls = {row.module.removeprefix("transformer.h.0."): row.calls for row in report.rows}
    linear = ["attn.c_attn", "attn.c_proj", "mlp.c_fc", "mlp.c_proj", "lm_head"]
    assert calls == dict.fromkeys(linear, 2) | {"attn": 4}


def test_the_example_ranks_the_widths(gpt2, root, tmp_path, monkeypatch, capsys):
    gpt2.save_pretrained(tmp_path)
    transformers.ByT5Tokenizer().save_pretrained(tmp_path)
    (tmp_path / "text").write_text((root / "README.md").read_text())
    options = ["--model", tmp_path, "--text", tmp_path / "text", "-o", tmp_path / "plot.svg"]
    monkeypatch.setattr(sys, "argv", ["example", "--passages", "4", *map(str, options)])
    runpy.run_path(root / "examples/torch/alignment_bits.py", run_name="__main__")
    rankings = re.findall("divergence: .*", capsys.readouterr().out)
    assert rankings[1].endswith("< 11 bits < 9 bits < 7 bits")
    assert "mi350x" in (tmp_path / "plot.svg").read_text()


def test_recording_on_a_cpu(root, package_environment, tmp_path):
    """The check refuses a record unless NumPy's side makes the very operands that PyTorch had."""

    def script(*arguments, status=0):
        command = [sys.executable, root / "scripts/record-kernels", *arguments]
        result = subprocess.run(
            command, env=package_environment, capture_output=True, text=True, check=False
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    path = tmp_path / "cpu.json"
    script("record", path, "--device", "cpu", "--only", "ragged")
    cases = {case["name"]: case for case in json.loads(path.read_text())["cases"]}
    assert len(cases) == 12
    linear = cases["linear-bf16-ragged"]
    assert "aten::linear" in linear["kernels"]
    assert [len(row) for row in linear["rows"].values()] == [4 * 72] * 4
    # No CPU sums as an MI100's matrix unit does.
    text = script("check", path, "--arch", "mi100", "--only", "linear", status=1)
    assert "linear-fp32-ragged: not reproduced" in text
