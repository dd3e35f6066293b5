"""Random operands, which depend on their shape alone."""

import numpy as np


def normal(*shape, dtype=np.float16):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def small_integers(*shape):
    return np.random.default_rng(shape).integers(-8, 8, shape).astype(np.float16)
