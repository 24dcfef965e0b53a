import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from graphhaar.scattering import Partition, scatter
from graphhaar.scattering.engine import run as engine
from graphhaar.scattering.pairing.table import top_table
from tests import oracle
from tests.strategies import signals_and_partitions


def full_partition(n_nodes, random):
    return Partition(n_nodes, oracle.random_levels(n_nodes, (n_nodes - 1).bit_length(), random))


@given(
    signals_and_partitions(),
    st.none() | st.integers(0, 4),
    st.sampled_from([np.float32, np.float64]),
)
def test_equals_the_oracle(case, max_order, dtype):
    X, partition = case
    expected = oracle.scatter(X, partition.pairs, math.inf if max_order is None else max_order)
    actual = scatter(X.astype(dtype), partition, max_order)
    assert actual.dtype == dtype
    assert_allclose(actual, expected, atol=50 * np.finfo(dtype).eps)


@given(signals_and_partitions())
def test_keeps_the_norm_and_never_increases_a_distance(case):
    X, partition = case
    S = scatter(X, partition)
    assert S.shape == X.shape
    assert_allclose(np.linalg.norm(S, axis=1), np.linalg.norm(X, axis=1))
    assert (np.linalg.norm(S - S[0], axis=1) <= np.linalg.norm(X - X[0], axis=1) + 1e-12).all()


@given(signals_and_partitions())
def test_adding_a_constant_changes_only_order_zero(case):
    X, partition = case
    changed = ~np.isclose(scatter(X + 7, partition), scatter(X, partition)).all(axis=0)
    assert_array_equal(changed, top_table(partition, None)[0].columns == 0)


@pytest.mark.parametrize("n_nodes", [16, 45])
@pytest.mark.parametrize("level", [1, 2, 3, 4])
def test_swapping_the_halves_of_a_full_set_changes_nothing(random, n_nodes, level):
    counts = [-(-n_nodes >> j) for j in range(4)]
    partition = Partition(n_nodes, [np.arange(n - n % 2).reshape(-1, 2) for n in counts])
    X = random.normal(size=(5, n_nodes))
    swapped = X.copy()
    swapped[:, : 2**level] = np.roll(X[:, : 2**level], 2 ** (level - 1), axis=1)
    assert_allclose(scatter(swapped, partition), scatter(X, partition), atol=1e-12)


def test_full_depth_on_784_nodes(random):
    X, partition = random.random((3, 784)), full_partition(784, random)
    assert_allclose(scatter(X, partition), oracle.scatter(X, partition.pairs), atol=1e-12)


def test_high_orders_are_pruned_from_the_computation(random):
    partition = full_partition(64, random)
    assert len(top_table(partition, None)[1].cells) == 6 * 32
    assert len(top_table(partition, 0)[1].cells) == 63


def test_channels_are_scattered_separately_and_images_are_flattened(random):
    X, partition = random.random((4, 12, 3)), full_partition(12, random)
    expected = np.hstack([scatter(X[:, :, channel], partition) for channel in range(3)])
    assert_array_equal(scatter(X, partition), expected)
    assert_array_equal(scatter(X.reshape(4, 3, 4, 3), partition), expected)


@pytest.mark.parametrize(
    ("dtype", "result"), [(bool, "f4"), ("u1", "f4"), ("i2", "f4"), (">f4", "f4"), ("i8", "f8")]
)
def test_other_types_act_as_their_float_copies(random, dtype, result):
    X, partition = random.integers(0, 256, (9, 13)).astype(dtype), full_partition(13, random)
    assert_array_equal(scatter(X, partition), scatter(X.astype(result), partition), strict=True)


def test_any_layout_acts_as_a_c_copy_without_compiling_again(random, tmp_path):
    X, partition = random.random((20, 13)), full_partition(13, random)
    original, expected = X.copy(), scatter(X, partition)
    n_compiled = len(engine._run_block.signatures)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    for form in np.asfortranarray(X), strided, mapped, pd.DataFrame(X), X.tolist():
        assert_array_equal(scatter(form, partition), expected)
    assert len(engine._run_block.signatures) == n_compiled
    assert_array_equal(X, original)
    assert X.flags.writeable


def test_threads_change_nothing(random):
    X, partition = random.random((3000, 200), np.float32), full_partition(200, random)
    assert_array_equal(scatter(X, partition, n_jobs=1), scatter(X, partition, n_jobs=3))


def test_a_data_frame_is_aligned_by_name(random):
    table = pd.DataFrame(random.random((3, 4)), columns=list("abcd"))
    partition = Partition(4, [[(0, 2), (1, 3)]], list("abcd"))
    assert_array_equal(scatter(table[list("cadb")], partition), scatter(table.values, partition))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2, 3], [1, np.nan, 3]], "NaN in column 1, row 1.*fill in missing"),
        ([[1, 2, -np.inf]], "infinity in column 2"),
        (pd.DataFrame({"a": [1], "b": pd.array([None], "Int64"), "c": 2}), "NaN in column 'b'"),
        (np.ma.masked_equal([[1, 2, 3]], 3), "NaN in column 2"),
        ([1, 2, 3], r"got shape \(3,\)"),
        (np.empty((0, 3)), "non-empty"),
        ([[1, 2]], "3 nodes, but X has 2"),
        ([["a", "b", "c"]], "real numbers"),
        (np.full((1, 3), 3e38, np.float32), "overflow"),
        (sparse.eye_array(3), "toarray"),
    ],
)
def test_bad_signals_are_named(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        scatter(X, Partition(3, [[(0, 1)]]), max_order=0)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([[(0, 4)]], "holds 4"),
        ([[(0, 1), (2, 3)], [(0, 2)]], r"pairs\[1\] holds 2"),
        ([[(0, 1), (1, 2)]], "1 more than once"),
        ([[(0.5, 1)]], "pairs of integers"),
        ([(0, 1)], "pairs of integers"),
        ([[], [], []], "limit for 4 nodes is 2"),
    ],
)
def test_bad_pairs_are_named(pairs, message):
    with pytest.raises(ValueError, match=message):
        Partition(4, pairs)
