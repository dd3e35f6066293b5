"""Graphs, fixed-point formats and one-sided scales in studies and in Python."""

import pickle

import numpy as np

import mmalab

SAMPLE = "k = 64\ntrials = 1\nrows = 4\ncolumns = 4\n"


def errors(results):
    return [point["metrics"]["relative"]["value"] for point in results["accuracy"]]


def test_a_study_sweeps_a_blocks_parameter(compute):
    sweep = '[[sweep]]\narch = "rdna4"\nset.total.fraction_bits = [8, 16, 24]\n'
    coarse, middle, fine = errors(compute(sweep + SAMPLE))
    assert coarse > 30 * middle > 900 * fine > 0


def test_a_study_measures_fixed_point_and_a_scale_on_one_operand(compute):
    sweeps = '[[sweep]]\narch = ["mxint8", "scaled-weights"]\n' + SAMPLE
    sweeps += '[[sweep]]\narch = "kulisch"\ninputs = "e4m3"\n' + SAMPLE
    mxint8, weights, kulisch = errors(compute(sweeps))
    assert max(mxint8, weights) < 1e-6
    assert kulisch == 0


def test_a_changed_graph_survives_a_pickle():
    unit = mmalab.unit("rdna3").replace(**{"total.complement": "none"})
    assert pickle.loads(pickle.dumps(unit)) == unit != mmalab.unit("rdna3")
    a, b = np.array([[1.0, 1.0]]), np.array([[1.0], [-1.0]])
    assert mmalab.gemm(a, b, arch=unit) == 0
    assert mmalab.gemm(a, b, arch="rdna3") == -(2.0**-24)


def test_fixed_point_codes_have_their_values():
    encoded = mmalab.convert(np.array([0.3, -2.0, 5.0]), "mxint8")
    assert np.asarray(encoded).tolist() == [19 / 64, -2, 127 / 64]
    assert pickle.loads(pickle.dumps(mmalab.Format("ue4m3"))) == mmalab.Format("ue4m3")
