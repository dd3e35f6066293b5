"""The example graphs and RDNA on hard vectors, against exact arithmetic from their rules."""

from fractions import Fraction
from math import inf, isfinite

import pytest

from .rationals import FORMATS, Float, cut, down, leading, nearest, power, signed

FP32, FP16, E4M3 = FORMATS["fp32"], FORMATS["fp16"], FORMATS["e4m3"]


def rows_of(run, words, count):
    """The fields of each row, as lists of codes."""
    stimulus = run("gen", *words.split(), "--count", count).stdout
    lines = run("eval", "--engine", "ref", stdin=stimulus).stdout.splitlines()
    return [
        [[int(word, 16) for word in field.split()] for field in line.split("|")]
        for line in lines
        if line[0] not in "@#"
    ]


def blocks(items, lanes, padding=0):
    padded = [*items, *[padding] * (-len(items) % lanes)]
    return [padded[i : i + lanes] for i in range(0, len(padded), lanes)]


def finite(*values):
    """The examples' special values follow the usual rules, so their rows are passed over."""
    if not all(isinstance(value, Fraction) for value in values):
        raise OverflowError
    return values[0]


def products(format, a, b):
    return [finite(format.value(x)) * finite(format.value(y)) for x, y in zip(a, b, strict=True)]


def chain(c, sums):
    total = finite(FP32.value(c))
    for term in sums:
        total = FP32.rounded(finite(total) + term)
    return FP32.code(total)


def halves_tree(a, b, c):
    def root(terms):
        while half := len(terms) // 2:
            terms = [FP32.rounded(terms[j] + terms[j + half]) for j in range(half)]
        return terms[0]

    return chain(c, map(root, blocks(products(FP16, a, b), 8, Fraction(0))))


def narrow_tree(a, b, c):
    def root(terms):
        if len(terms) == 1:
            return terms[0]
        half = len(terms) // 2
        return finite(Float(6, 9).rounded(root(terms[:half]) + root(terms[half:])))

    return chain(c, map(root, blocks(products(E4M3, a, b), 16, Fraction(0))))


def kulisch(a, b, c):
    return chain(c, [sum(products(FP16, a, b))])


def kulisch_fixed_point(a, b, c):
    return (c + int(sum(products(E4M3, a, b)) * 2**18)) % 2**48


def mxint8(a, b, c, scale_a, scale_b):
    if 0xFF in scale_a + scale_b:
        raise OverflowError
    terms = [Fraction(signed(x, 8) * signed(y, 8), 64 * 64) for x, y in zip(a, b, strict=True)]
    scaled = zip(blocks(terms, 32), scale_a, scale_b, strict=True)
    return chain(c, (sum(block) * power(x + y - 254) for block, x, y in scaled))


def scaled_weights(a, b, c, scale_a, scale_b):
    assert scale_a == []
    terms = [finite(FP16.value(x)) * signed(y, 4) for x, y in zip(a, b, strict=True)]
    scaled = zip(blocks(terms, 32), scale_b, strict=True)
    return chain(c, (sum(block) * finite(FP16.value(scale)) for block, scale in scaled))


def truncated_multiplier(a, b, c):
    products(FP16, a, b)
    for pairs in blocks(list(zip(a, b, strict=True)), 8, (0, 0)):
        terms = [(FP32.exponent(c), FP32.value(c))] if finite(FP32.value(c)) else []
        for x, y in pairs:
            left, right = FP16.significand(x), FP16.significand(y)
            kept = sum(
                (left & 1 << i) * (right & 1 << j)
                for i in range(11)
                for j in range(11)
                if i + j >= 8
            )
            exponent = FP16.exponent(x) + FP16.exponent(y)
            if left and right:
                terms.append((exponent, (-1) ** ((x ^ y) >> 15) * kept * power(exponent - 20)))
        top = max((exponent for exponent, _ in terms), default=0)
        c = FP32.code(sum((cut(value, top - 24) for _, value in terms), Fraction(0)))
    return c


EXAMPLES = {
    "--arch halves-tree": halves_tree,
    "--arch narrow-tree": narrow_tree,
    "--arch kulisch": kulisch,
    "--arch kulisch --depth 50": kulisch,
    "--arch kulisch --in e4m3": kulisch_fixed_point,
    "--arch mxint8": mxint8,
    "--arch scaled-weights": scaled_weights,
    "--arch truncated-multiplier": truncated_multiplier,
}


@pytest.mark.parametrize("words", EXAMPLES)
def test_an_example_computes_what_it_says(run, words):
    checked = 0
    for a, b, (c,), (d,), *scales in rows_of(run, words, 600):
        try:
            expected = EXAMPLES[words](a, b, c, *scales)
        except OverflowError:
            continue
        assert d == expected, (a, b, c, scales)
        checked += 1
    assert checked > 500


def test_a_running_sum_ends_with_its_instruction(run):
    for a, b, (c,), (d,) in rows_of(run, "--arch kulisch --set k=8 --depth 20 --kind range", 200):
        assert d == chain(c, map(sum, blocks(products(FP16, a, b), 8)))


class Rdna:
    """One block, as AMD's model and the captures have it."""

    def __init__(self, generation, a, b, acc):
        self.is_rdna3 = generation == 3
        self.a, self.b, self.acc = FORMATS[a], FORMATS[b], FORMATS[acc]
        self.is_fp8 = a.startswith("e")
        self.lanes = 2 if self.is_rdna3 else 8 if self.is_fp8 else 4
        self.operand_nan, self.invalid_nan = {
            "fp32": (0xFFC00A3D, 0xFFC00A3D if self.is_fp8 else 0xFFC00000),
            "fp16": (0xFE3D, 0xFE00),
            "bf16": (0xFFFD, 0xFFC0),
        }[acc]

    def value(self, format, code):
        flushed = (
            self.is_rdna3 and format != FP16 and code % format.sign >> format.fraction_bits == 0
        )
        return Fraction(0) if flushed else format.value(code)

    def block(self, pairs, c):
        factors = [(self.value(self.a, x), self.value(self.b, y)) for x, y in pairs]
        if any(x != x or y != y for x, y in factors):
            return self.operand_nan
        infinite = sum(x * y for x, y in factors if inf in (abs(x), abs(y)))
        addend = self.value(self.acc, c)
        if infinite != infinite:
            return self.invalid_nan
        if addend != addend:
            return c | 1 << (self.acc.fraction_bits - 1)
        if infinite or not isfinite(addend):
            total = infinite + addend
            return self.invalid_nan if total != total else self.acc.code(total)
        terms = [
            (
                self.a.exponent(x) + self.b.exponent(y),
                u * v,
                (x >= self.a.sign) != (y >= self.b.sign),
            )
            for (x, y), (u, v) in zip(pairs, factors, strict=True)
        ]
        return self.result((self.sum3 if self.is_rdna3 else self.sum4)(terms, c, addend))

    def sum3(self, terms, c, addend):
        weights = [exponent - 24 for exponent, value, _ in terms if value]
        if not weights and not addend:
            return Fraction(0)
        if addend or self.acc == FP16:
            weights.append(self.acc.exponent(c) - 26)
        step, c_is_negative = power(max(weights)), c >= self.acc.sign
        total = abs(addend) // step
        for _, value, is_negative in terms:
            total += abs(value) // step if is_negative == c_is_negative else ~(abs(value) // step)
        return total * step * (-1 if c_is_negative else 1)

    def sum4(self, terms, c, addend):
        sums, weights = [], [self.acc.exponent(c) - 26]
        for half in blocks(terms, self.lanes // 2):
            if exponents := [exponent for exponent, value, _ in half if value]:
                weights.append(max(exponents) - 24)
                sums.append(sum(down(value, weights[-1]) for _, value, _ in half))
        if self.acc.exponent(c) >= max(weights):
            sums.append(addend)
        return sum((down(value, max(weights)) for value in sums), Fraction(0))

    def result(self, total):
        if self.acc == FP16:
            return FP16.code(total)
        if self.is_rdna3 and total and abs(nearest(total, leading(total) - 23)) < power(-126):
            return 0
        return FP32.code(total) >> (23 - self.acc.fraction_bits)


SIXTEEN_BITS = ["fp16 fp16 fp32", "bf16 bf16 fp32", "fp16 fp16 fp16", "bf16 bf16 bf16"]
RDNA_FORMS = [(generation, form) for generation in (3, 4) for form in SIXTEEN_BITS]
RDNA_FORMS += [(4, "e4m3 e5m2 fp32"), (4, "e5m2 e5m2 fp32")]


@pytest.mark.parametrize("count", [1500, pytest.param(40_000, marks=pytest.mark.long)])
@pytest.mark.parametrize(("generation", "form"), RDNA_FORMS)
def test_rdna_follows_its_rules(run, generation, form, count):
    a_name, b_name, acc = form.split()
    unit = Rdna(generation, a_name, b_name, acc)
    words = f"--arch rdna{generation} --in {a_name},{b_name} --acc {acc}"
    for a, b, (c,), (d,) in rows_of(run, words, count):
        running = c
        for pairs in blocks(list(zip(a, b, strict=True)), unit.lanes, (0, 0)):
            running = unit.block(pairs, running)
        assert d == running, (a, b, c)
