"""Libraries' kernels for one element, written out one by one in exact fractions.

Nothing here uses a schedule's steps or formulas. A product is a pair (a, b), and `chain` sums a
list of them from +0. The signs of zeros are not modelled.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

Products = list[tuple[Fraction, Fraction]]
ZERO = (Fraction(0), Fraction(0))


def rounded(x: Fraction, precision: int) -> Fraction:
    """To nearest even, with an unbounded exponent."""
    exponent = x.numerator.bit_length() - x.denominator.bit_length()
    exponent -= abs(x) < Fraction(2) ** exponent
    step = Fraction(2) ** (exponent + 1 - precision)
    return round(x / step) * step


def w(x: Fraction) -> Fraction:
    return rounded(x, 24)


def fma_chain(products: Products) -> Fraction:
    return reduce(lambda s, product: w(s + product[0] * product[1]), products, Fraction(0))


def in_order(values: list[Fraction]) -> Fraction:
    return reduce(lambda s, x: w(s + x), values, Fraction(0))


def halved(x: list[Fraction], down_to: int = 1) -> list[Fraction]:
    while len(x) > down_to:
        x = [w(x[i] + x[i + len(x) // 2]) for i in range(len(x) // 2)]
    return x


def pieces(products: Products, length: int) -> list[Products]:
    return [products[k : k + length] for k in range(0, len(products), length)]


def ceil_div(x: int, y: int) -> int:
    return -(-x // y)


def lanes_of(products: Products, lanes: int, stripe: int) -> list[Products]:
    return [
        [p for k, p in enumerate(products) if k // stripe % lanes == lane] for lane in range(lanes)
    ]


def residue_first(products: Products, tile: int) -> Products:
    r = len(products) % tile
    return products[:r] + [ZERO] * (-r % tile) + products[r:]


@dataclass
class Element:
    """Each public method is the kernel of that name."""

    products: Products
    chain: Callable[[Products], Fraction]
    precision: int = 24  # of D
    splits: int = 1
    merge: str = ""  # or "partial": the workspace has D's format
    alpha: Fraction = Fraction(1)
    beta: Fraction = Fraction(1)
    c: Fraction = Fraction(0)
    bias: Fraction = Fraction(0)
    sa: tuple[Fraction, ...] = (Fraction(1),)  # one, or one for each 128 of K
    sb: tuple[Fraction, ...] = (Fraction(1),)

    def o(self, x: Fraction) -> Fraction:
        return rounded(x, self.precision)

    def _part_length(self, align: int) -> int:
        return ceil_div(ceil_div(len(self.products), self.splits), align) * align

    def _split(self, align: int, part_sum: Callable[[Products], Fraction]) -> Fraction:
        sums = [part_sum(part) for part in pieces(self.products, self._part_length(align))]
        return in_order([self.o(p) if self.merge else p for p in sums])

    def _runs(self, products: Products, run: int) -> Fraction:
        return in_order([self.chain(piece) for piece in pieces(products, run)])

    def _lanes(self, products: Products, lanes: int, stripe: int) -> list[Fraction]:
        return [self.chain(lane) for lane in lanes_of(products, lanes, stripe)]

    def _epilogue2(self, s: Fraction) -> Fraction:
        return self.o(w(w(self.alpha * s + w(self.beta * self.c)) + self.bias))

    def _epilogue3(self, s: Fraction) -> Fraction:
        return self.o(w(self.beta * self.c + w(self.alpha * s + self.bias)))

    def _per_tensor(self, s: Fraction) -> Fraction:
        return self.o(w(w(w(self.sa[0] * self.sb[0]) * s) + self.bias))

    def _per_row(self, s: Fraction) -> Fraction:
        return self.o(w(w(self.sa[0] * w(self.sb[0] * s)) + self.bias))

    def triton(self) -> Fraction:
        return self._epilogue2(self.chain(self.products))

    def rdna4_wave32(self) -> Fraction:
        order = [*range(4), *range(8, 12), *range(4, 8), *range(12, 16)]
        tiles = [tile + [ZERO] * 16 for tile in pieces(self.products, 16)]
        return self.o(self.chain([tile[k] for tile in tiles for k in order]))

    def cublas(self, tile: int) -> Fraction:
        return self._epilogue2(self._split(tile, self.chain))

    def cublas_sliced(self, slices: int, stripe: int) -> Fraction:
        return self._epilogue2(self._split(64, lambda p: in_order(self._lanes(p, slices, stripe))))

    def cublas_fp8(self) -> Fraction:
        return self._per_tensor(self._split(128, lambda p: self._runs(p, 128)))

    def cublas_fp8_fast(self) -> Fraction:
        return self._per_tensor(self._split(128, self.chain))

    def cublas_sgemm(self, slices: int) -> Fraction:
        def part_sum(part: Products) -> Fraction:
            s = self._lanes(part, slices, 8)
            return w(in_order(s[:2]) + in_order(s[2:]))

        return self._epilogue2(self._split(32, part_sum))

    def cublas_chunks(self, parts: int, run: int) -> Fraction:
        chunks = pieces(self.products, ceil_div(len(self.products), parts))
        return self._epilogue2(in_order([self._runs(chunk, run) for chunk in chunks]))

    def cublas_lanes(self, lanes: int, stripe: int) -> Fraction:
        return self._epilogue2(self._split(1, lambda p: halved(self._lanes(p, lanes, stripe))[0]))

    def cublas_lanes_wide(self, lanes: int) -> Fraction:
        return self.cublas_lanes(lanes, min(64, ceil_div(self._part_length(1), lanes)))

    def cublas_lanes_runs(self, lanes: int, run: int) -> Fraction:
        def part_sum(part: Products) -> Fraction:
            return in_order([self._runs(lane, run) for lane in lanes_of(part, lanes, 1)])

        return self._epilogue2(self._split(1, part_sum))

    def cublas_blocks(self, blocks: int, v: int = 1) -> Fraction:
        q = [Fraction(0)] * 128
        for b, block in enumerate(lanes_of(self.products, blocks, 128 * v)):
            places = [self.chain(block[place :: 128 * v]) for place in range(128 * v) if block]
            threads = [in_order(places[i : i + v]) for i in range(0, len(places), v)]
            q[b % 128] = w(q[b % 128] + in_order(halved(threads)))
        q = halved(q, 32)
        return self._epilogue2(in_order([in_order(q[j::4]) for j in range(4)]))

    def cublas_blocks_pairs(self, blocks: int) -> Fraction:
        return self.cublas_blocks(blocks, 2)

    def cutlass2(self, tile: int) -> Fraction:
        return self.cutlass2_universal(tile, tile)

    def cutlass2_universal(self, tile: int, align: int) -> Fraction:
        return self._epilogue2(self._split(align, lambda p: self.chain(residue_first(p, tile))))

    def cutlass2_serial(self, tile: int) -> Fraction:
        parts = pieces(self.products, self._part_length(tile))
        first, *later = [self.chain(residue_first(part, tile)) for part in parts]
        return reduce(lambda d, p: self.o(w(self.alpha * p + d)), later, self._epilogue2(first))

    def cutlass2_sliced(self) -> Fraction:
        return self._epilogue2(
            self._split(64, lambda p: in_order(self._lanes(residue_first(p, 64), 2, 32)))
        )

    def cutlass2_parallel(self, parts: int, tile: int) -> Fraction:
        length = tile * (len(self.products) // tile // parts)
        cuts = [*(i * length for i in range(parts)), len(self.products)]
        runs = [self.products[cuts[i] : cuts[i + 1]] for i in range(parts)]
        return self._epilogue2(in_order([self.chain(residue_first(run, tile)) for run in runs]))

    def cutlass2_ada_fp8(self, tile: int) -> Fraction:
        runs = [self.products[:32], *pieces(self.products[32:], tile)]
        return self._epilogue2(in_order([self.chain(run) for run in runs]))

    def cutlass3(self, parts: int, tile: int) -> Fraction:
        tiles = pieces(self.products, tile)
        counts = [len(tiles) // parts + (i < len(tiles) % parts) for i in range(parts)]
        runs = [[p for _ in range(count) for p in tiles.pop(0)] for count in counts]
        return self._epilogue3(in_order([self.chain(run) for run in runs]))

    def cutlass3_sm80(self, tile: int) -> Fraction:
        return self._epilogue3(self.chain([ZERO] * (-len(self.products) % tile) + self.products))

    def torch_rowwise(self) -> Fraction:
        return self._per_row(self._runs(self.products, 128))

    def torch_rowwise_fast(self) -> Fraction:
        return self._per_row(self.chain(self.products))

    def torchao_nvfp4(self) -> Fraction:
        scaled = w(self.o(self.chain(self.products)) * self.o(w(self.sa[0] * self.sb[0])))
        return self.o(w(self.o(scaled) + self.bias))

    def unfused_bias(self) -> Fraction:
        return self.o(w(self.o(self.chain(self.products)) + self.bias))

    def vllm(self) -> Fraction:
        return self.o(w(self.sa[0] * w(self.sb[0] * self.chain(self.products)) + self.bias))

    def vllm_swapped(self) -> Fraction:
        return self.o(w(self.sb[0] * w(self.sa[0] * self.chain(self.products)) + self.bias))

    def vllm_nvfp4(self) -> Fraction:
        return self._per_tensor(self.chain(self.products))

    def deepgemm(self) -> Fraction:
        s = Fraction(0)
        for run, sa, sb in zip(pieces(self.products, 128), self.sa, self.sb, strict=True):
            s = w(w(sa * sb) * self.chain(run) + s)
        return self._epilogue2(s)

    def deepseek_triton(self) -> Fraction:
        s = Fraction(0)
        for run, sa, sb in zip(pieces(self.products, 128), self.sa, self.sb, strict=True):
            s = w(w(self.chain(run) * sa) * sb + s)
        return self._epilogue2(s)
