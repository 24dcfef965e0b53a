"""Ridge's closed forms, against scikit-learn and against really refitting."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneGroupOut, ShuffleSplit, TimeSeriesSplit

from graphhaar.learners.ridge.algebra import inner_products, invert_root, product
from graphhaar.learners.ridge.held_out import Blocks, RidgeProblem
from graphhaar.learners.ridge.kernels import LINEAR, Gaussian, Kernels
from graphhaar.learners.ridge.narrow import NarrowRidge
from graphhaar.learners.ridge.penalty import search
from graphhaar.learners.ridge.streamed import ridge_sums, solve_sums


def problem(random, n_samples, n_columns, noise=0.3):
    """A centred table of unit mean square norm, two targets, and uneven weights."""
    X = random.normal(size=(n_samples, n_columns)) / np.sqrt(n_columns)
    Y = X @ random.normal(size=(n_columns, 2)) + random.normal([5, -1], noise, (n_samples, 2))
    return X - X.mean(axis=0), Y, random.uniform(0.2, 3, n_samples)


def kernel_of(gamma):
    return LINEAR if gamma is None else Gaussian(gamma)


def refitted(X, Y, weights, unseen, gamma, penalty):
    if gamma is None:
        return Ridge(penalty).fit(X, Y, weights).predict(unseen)
    ones = np.ones((len(X), 1))  # the intercept is free, so the coefficients add up to zero
    kernel = rbf_kernel(X, gamma=gamma) + np.diag(penalty / weights)
    solved = np.linalg.solve(np.block([[kernel, ones], [ones.T, 0]]), np.vstack([Y, 0 * Y[0]]))
    return rbf_kernel(unseen, X, gamma) @ solved[:-1] + solved[-1]


def check_held_out(X, Y, weights, held_out, folds, gamma, tolerance):
    found = RidgeProblem(Y, weights, held_out, 2).solve(
        Kernels(X, 2).centred(kernel_of(gamma)), 0.7
    )
    rows = np.concatenate([test for _, test in folds])
    expected = np.vstack([refitted(X[a], Y[a], weights[a], X[b], gamma, 0.7) for a, b in folds])

    def in_order(rows, values):
        return values[np.lexsort((values[:, 0], rows))]

    assert_array_equal(np.sort(held_out.rows), np.sort(rows))
    assert_allclose(in_order(held_out.rows, found.held_out), in_order(rows, expected), 0, tolerance)
    if gamma is None:
        narrow = NarrowRidge(RidgeProblem(Y, weights, held_out, 2), X).solve(0.7)
        assert_allclose(narrow.held_out, found.held_out, 0, tolerance)
        assert_allclose(narrow.freedom, found.freedom, 1e-2)
        fitted = X @ narrow.coefficients + narrow.intercept
        assert_allclose(fitted, refitted(X, Y, weights, X, None, 0.7), 0, tolerance)


@pytest.mark.parametrize("gamma", [None, 0.5])
@pytest.mark.parametrize("n_columns", [3, 90])
class TestClosedForm:
    @pytest.mark.parametrize("n_labels", [2, 15, 10**4], ids=["halves", "blocks", "single samples"])
    def test_labels_that_leave_together(self, random, gamma, n_columns, n_labels):
        labels = random.integers(n_labels, size=40)
        folds = list(LeaveOneGroupOut().split(labels, groups=labels))
        check_held_out(*problem(random, 40, n_columns), Blocks.by_label(labels), folds, gamma, 1e-5)

    @pytest.mark.parametrize(
        "splitter",
        [TimeSeriesSplit(3, gap=2), ShuffleSplit(4, test_size=9, train_size=20, random_state=0)],
    )
    def test_folds_that_train_on_less_than_the_rest(self, random, gamma, n_columns, splitter):
        folds = list(splitter.split(range(40)))
        check_held_out(
            *problem(random, 40, n_columns), Blocks.by_fold(folds, 40), folds, gamma, 1e-5
        )

    def test_large_blocks_in_single_precision(self, random, gamma, n_columns):
        (X, Y, weights), labels = problem(random, 700, n_columns), random.integers(3, size=700)
        folds = list(LeaveOneGroupOut().split(labels, groups=labels))
        check_held_out(X.astype("f4"), Y, weights, Blocks.by_label(labels), folds, gamma, 2e-3)

    def test_the_learner_predicts_new_samples(self, random, gamma, n_columns):
        X, Y, weights = problem(random, 40, n_columns)
        kernels, unseen = Kernels(X, 1), problem(random, 9, n_columns)[0]
        ridge = RidgeProblem(Y, weights, Blocks.by_label(np.arange(40)), 1)
        found = ridge.solve(kernels.centred(kernel_of(gamma)), 0.7)
        learner = kernels.learner(kernel_of(gamma), found.coefficients, found.intercept)
        assert_allclose(
            learner.scores(unseen), refitted(X, Y, weights, unseen, gamma, 0.7), 0, 1e-5
        )


@pytest.mark.parametrize("noise", [0.05, 1, 5])
@pytest.mark.parametrize("start", [1e-3, 0.05, 100])
def test_the_search_ends_near_the_best_penalty(random, noise, start):
    X, Y, weights = problem(random, 60, 30, noise)
    ridge, kernel = RidgeProblem(Y, weights, Blocks.by_label(np.arange(60)), 1), X @ X.T
    least = min(ridge.solve(kernel, penalty).errors[0] for penalty in np.logspace(-5, 4, 40))
    assert search(partial(ridge.solve, kernel), start).errors[0] < 1.1 * least


def test_each_target_may_end_on_a_penalty_of_its_own(random):
    X, Y, weights = problem(random, 60, 30, noise=0.01)
    Y[:, 1] = random.normal(size=60)

    def solved(Y):
        ridge = RidgeProblem(Y, weights, Blocks.by_label(np.arange(60)), 1, shares_penalty=False)
        return search(partial(ridge.solve, X @ X.T), 0.05)

    both, alone = solved(Y), [solved(Y[:, [target]]) for target in (0, 1)]
    assert both.penalties[1] > 1000 * both.penalties[0]
    assert_allclose(both.held_out, np.hstack([each.held_out for each in alone]), atol=1e-9)


@pytest.mark.parametrize("gamma", [None, 0.5])
def test_ridge_from_sums_is_ridge_refitted(random, gamma):
    """With every sample as a landmark, the kernel's columns lose nothing."""
    (X, Y, weights), unseen = problem(random, 200, 40), problem(random, 9, 40)[0]
    columns = np.asarray if gamma is None else partial(rbf_kernel, Y=X, gamma=gamma)
    table, blocks = columns(X), np.split(np.arange(200), [1, 70])
    sums = sum(ridge_sums(table[b], Y[b], weights[b]).astype(float) for b in blocks)
    slopes, intercept = solve_sums(sums, table.shape[1], 0.7, gamma and table, 1)
    expected = refitted(X, Y, weights, unseen, gamma, 0.7)
    assert_allclose(columns(unseen) @ slopes + intercept, expected, atol=2e-3)


def test_sums_of_constant_and_repeated_columns_are_solved(random):
    x = random.normal(size=(50, 1))
    for table, expected in (np.hstack([x, x, 0 * x]), 2 * x), (0 * x, 0 * x + 2 * x.mean()):
        sums = ridge_sums(table, 2 * x, np.ones(50)).astype(float)
        slopes, intercept = solve_sums(sums, table.shape[1], 0, None, 1)
        assert_allclose(table @ slopes + intercept, expected, atol=1e-3)


@pytest.mark.parametrize("side", [1, 161, 701])
def test_tiled_algebra_is_numpys_on_any_number_of_threads(random, side):
    table = random.normal(size=(side, side + 5))
    matrix = table @ table.T + np.eye(side)
    assert_allclose(inner_products(table, 2), table @ table.T, atol=1e-9)
    assert_allclose(product(matrix, table, 2), matrix @ table, atol=1e-8)
    one, many = matrix.copy(), matrix.copy()
    invert_root(one, 1)
    invert_root(many, 3)
    assert_array_equal(one, many)
    assert_allclose(one, np.linalg.inv(np.linalg.cholesky(matrix)), atol=1e-10)
    with pytest.raises(np.linalg.LinAlgError):
        invert_root(-matrix, 1)
