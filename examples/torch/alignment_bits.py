"""What the alignment bits of an fp8 unit do to a language model, with real GPUs marked.

    python examples/torch/alignment_bits.py -o alignment-bits.svg

Needs PyTorch, transformers and Matplotlib. Every design gets the same fp8 recipe, and is compared
with that recipe summed in fp32, so that the figures are the datapath's and not the format's.
"""

import argparse
import itertools
from dataclasses import dataclass
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

import mmalab
import mmalab.torch

RECIPE = "fp8-torchao-row"
PASSAGE = 32  # tokens that are predicted in each
HOPPER = mmalab.unit("h100", "e4m3")
FP32_SUMS = mmalab.unit("h100", instr="ffma").replace(a="e4m3", b="e4m3")
# Hopper's datapath with other widths. The H100 itself is the point at 13 bits.
WIDTHS = {f"{bits} bits": HOPPER.replace(fraction_bits=bits, keep=bits) for bits in (7, 9, 11, 17)}
GPUS = {name: mmalab.unit(name, "e4m3") for name in ("h100", "ada", "mi350x", "b200")}
DESIGNS = WIDTHS | GPUS


@dataclass
class Scores:
    """A mean for each passage. Passages are independent, and the tokens of one are not."""

    loss: Tensor
    changed: Tensor
    divergence: Tensor


def interval(means: Tensor) -> Tensor:
    """The mean, and its 95% bootstrap interval."""
    draws = torch.randint(len(means), (4000, len(means)), generator=torch.manual_seed(0))
    ends = means[draws].mean(1).quantile(torch.tensor([0.025, 0.975]))
    return torch.cat([means.mean()[None], ends])


def passages_of(text: str, tokenizer: Any, count: int) -> Tensor:
    tokens = torch.tensor(tokenizer(" ".join(text.split()), verbose=False)["input_ids"])
    step = len(tokens) // count
    if step <= PASSAGE:
        raise SystemExit(f"the text has {len(tokens)} tokens, too few for {count} passages")
    return tokens.unfold(0, PASSAGE + 1, step)[:count]


def losses(predicted: Tensor, passages: Tensor) -> Tensor:
    return -predicted.gather(2, passages[:, 1:, None]).mean((1, 2))


def predictions(model: Any, passages: Tensor) -> Tensor:
    """The log-probability of each next token, given the true ones before it."""
    return torch.cat([model(part[:, :-1]).logits.log_softmax(-1) for part in passages.split(8)])


def scores_of(model: Any, passages: Tensor, layers: list[str]) -> tuple[Tensor, dict[str, Scores]]:
    """The losses with fp32 sums, and each design's scores, with only these layers in fp8."""
    rules: dict[str, dict[str, Any] | None] = {name: {} for name in layers}
    rules["*"] = None

    def run(unit: mmalab.Unit) -> Tensor:
        with mmalab.torch.on(unit, quantise=RECIPE, rules=rules, strict=True):
            return predictions(model, passages)

    reference = run(FP32_SUMS)
    likelihoods, choices = reference.exp(), reference.argmax(-1)
    scores = {}
    for name, unit in DESIGNS.items():
        predicted = run(unit)
        scores[name] = Scores(
            losses(predicted, passages),
            (predicted.argmax(-1) != choices).float().mean(1),
            torch.linalg.vecdot(likelihoods, reference - predicted).mean(1),
        )
    return losses(reference, passages), scores


def estimates(reference: Tensor, scores: Scores) -> dict[str, Tensor]:
    # The interval of the perplexity is that of its ratio to the reference's, on the same text.
    return {
        "perplexity": (reference.mean() + interval(scores.loss - reference)).exp(),
        "changed tokens, %": 100 * interval(scores.changed),
        "KL divergence": interval(scores.divergence),
    }


def ranking(means: dict[str, Tensor]) -> str:
    """Least first, with < where the interval of two neighbours' difference is above zero."""
    order = sorted(means, key=lambda name: float(means[name].mean()))
    return order[0] + "".join(
        f" {'<' if interval(means[worse] - means[better])[1] > 0 else '~'} {worse}"
        for better, worse in itertools.pairwise(order)
    )


def print_table(reference: Tensor, scores: dict[str, Scores]) -> None:
    table = {name: estimates(reference, each) for name, each in scores.items()}
    print(f"  {'':9}", *(f"{metric:32}" for metric in table["h100"]))
    for name, row in table.items():
        cells = ("{:.4g} ({:.4g} to {:.4g})".format(*values) for values in row.values())
        print(f"  {name:9}", *(f"{cell:32}" for cell in cells))
    for field in "loss", "changed", "divergence":
        print(f"  {field}:", ranking({name: getattr(each, field) for name, each in scores.items()}))


def draw(panel: Axes, metric: str, values: dict[str, Tensor]) -> None:
    bits = {name: int(unit.knobs["fraction_bits"]) for name, unit in DESIGNS.items()}

    def mark(names: list[str], shift: float = 0, **style: Any) -> None:
        mean, low, high = torch.stack([values[name] for name in names]).T
        places = [bits[name] + shift for name in names]
        panel.errorbar(places, mean, ((mean - low).abs(), (high - mean).abs()), **style)

    curve = sorted([*WIDTHS, "h100"], key=bits.__getitem__)
    mark(curve, fmt=".-", color="#777777", label="Hopper's datapath, at other widths")
    # Three GPUs have 13 bits, so two stand a little aside.
    styles = zip(GPUS, (0, -0.6, 0.6, 0), "osD^", ("C0", "C1", "C2", "C3"), strict=True)
    for name, shift, marker, colour in styles:
        mark([name], shift, fmt=marker, color=colour, markersize=5, label=name)
    panel.set(ylabel=metric, xticks=sorted(set(bits.values())))
    panel.grid(color="#e4e4e4")
    if metric == "KL divergence":
        # Linear near zero, where fp32's own rounding can make a divergence negative.
        panel.set_yscale("symlog", linthresh=1e-6, linscale=0.5)
        every = torch.cat(list(values.values()))
        panel.set_ylim(float(every.min()) / 2 - 4e-7, float(every.max()) * 2 + 4e-7)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--text", type=Path, help="by default, Python's language reference")
    parser.add_argument("--passages", type=int, default=32, help=f"each of {PASSAGE} tokens")
    parser.add_argument("-o", "--output", type=Path, default=Path("alignment-bits.svg"))
    arguments = parser.parse_args()
    if arguments.passages < 2:
        parser.error("an interval needs at least 2 passages")

    text = arguments.text.read_text("utf-8-sig") if arguments.text else " ".join(topics.values())
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32).eval()
    passages = passages_of(text, AutoTokenizer.from_pretrained(arguments.model), arguments.passages)
    # GPT-2 calls its linear layers Conv1D.
    linear = {n: m for n, m in model.named_modules() if type(m).__name__ in ("Linear", "Conv1D")}
    head = [name for name in linear if linear[name] is model.get_output_embeddings()]
    parts = {"the blocks' linear layers": [n for n in linear if n not in head], "the head": head}

    in_fp32 = losses(predictions(model, passages), passages).mean().exp()
    title = f"{arguments.model}, {len(passages) * PASSAGE} tokens: perplexity {in_fp32:.2f} in fp32"
    print(title)
    figure = Figure(figsize=(10, 6.6), layout="constrained")
    figure.suptitle(f"{title}. Bars are 95% intervals")
    for row, (part, layers) in zip(figure.subplots(2, 3), parts.items(), strict=True):
        reference, scores = scores_of(model, passages, layers)
        print(f"\n{part} in fp8: perplexity {reference.mean().exp():.2f} with fp32 sums")
        print_table(reference, scores)
        table = {name: estimates(reference, each) for name, each in scores.items()}
        for panel, metric in zip(row, table["h100"], strict=True):
            draw(panel, metric, {name: values[metric] for name, values in table.items()})
        row[0].axhline(float(reference.mean().exp()), color="k", ls=":", label="fp32 sums")
        row[1].set_title(f"{part} in fp8, against the same with fp32 sums")
    row[1].set_xlabel("fraction bits kept in alignment")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.savefig(arguments.output)


if __name__ == "__main__":
    with torch.inference_mode():
        main()
