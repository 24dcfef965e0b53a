"""Ridge's closed forms, against scikit-learn and against really refitting."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneGroupOut, ShuffleSplit, TimeSeriesSplit

from graphhaar.learners.ridge.algebra import inner_products, invert_root, product
from graphhaar.learners.ridge.held_out import HeldOut, RidgeProblem
from graphhaar.learners.ridge.kernels import Kernels
from graphhaar.learners.ridge.streamed import ridge_sums, solve_sums


def problem(random, n_samples, n_columns, noise=0.3):
    """A centred table of unit mean square norm, two targets, and uneven weights."""
    X = random.normal(size=(n_samples, n_columns)) / np.sqrt(n_columns)
    Y = X @ random.normal(size=(n_columns, 2)) + random.normal([5, -1], noise, (n_samples, 2))
    return X - X.mean(axis=0), Y, random.uniform(0.2, 3, n_samples)


def refitted(X, Y, weights, unseen, gamma, penalty):
    if gamma is None:
        return Ridge(penalty).fit(X, Y, weights).predict(unseen)
    ones = np.ones((len(X), 1))  # the intercept is free, so the coefficients add up to zero
    kernel = rbf_kernel(X, gamma=gamma) + np.diag(penalty / weights)
    solved = np.linalg.solve(np.block([[kernel, ones], [ones.T, 0]]), np.vstack([Y, 0 * Y[0]]))
    return rbf_kernel(unseen, X, gamma) @ solved[:-1] + solved[-1]


def check_held_out(X, Y, weights, held_out, folds, gamma, tolerance):
    found = RidgeProblem(Y, weights, held_out, 2).solve(Kernels(X, 2).centred(gamma), 0.7)
    rows = np.concatenate([test for _, test in folds])
    expected = np.vstack([refitted(X[a], Y[a], weights[a], X[b], gamma, 0.7) for a, b in folds])

    def in_order(rows, values):
        return values[np.lexsort((values[:, 0], rows))]

    assert_array_equal(np.sort(held_out.rows), np.sort(rows))
    assert_allclose(in_order(held_out.rows, found.held_out), in_order(rows, expected), 0, tolerance)


@pytest.mark.parametrize("gamma", [None, 0.5])
@pytest.mark.parametrize("n_columns", [3, 90])
class TestClosedForm:
    @pytest.mark.parametrize("n_labels", [2, 15, 10**4], ids=["halves", "blocks", "single samples"])
    def test_labels_that_leave_together(self, random, gamma, n_columns, n_labels):
        labels = random.integers(n_labels, size=40)
        folds = list(LeaveOneGroupOut().split(labels, groups=labels))
        check_held_out(
            *problem(random, 40, n_columns), HeldOut.by_label(labels), folds, gamma, 1e-5
        )

    @pytest.mark.parametrize(
        "splitter",
        [TimeSeriesSplit(3, gap=2), ShuffleSplit(4, test_size=9, train_size=20, random_state=0)],
    )
    def test_folds_that_train_on_less_than_the_rest(self, random, gamma, n_columns, splitter):
        folds = list(splitter.split(range(40)))
        check_held_out(
            *problem(random, 40, n_columns), HeldOut.by_fold(folds, 40), folds, gamma, 1e-5
        )

    def test_large_blocks_in_single_precision(self, random, gamma, n_columns):
        (X, Y, weights), labels = problem(random, 700, n_columns), random.integers(3, size=700)
        folds = list(LeaveOneGroupOut().split(labels, groups=labels))
        check_held_out(X.astype("f4"), Y, weights, HeldOut.by_label(labels), folds, gamma, 2e-3)

    def test_the_learner_predicts_new_samples(self, random, gamma, n_columns):
        X, Y, weights = problem(random, 40, n_columns)
        kernels, unseen = Kernels(X, 1), problem(random, 9, n_columns)[0]
        ridge = RidgeProblem(Y, weights, HeldOut.by_label(np.arange(40)), 1)
        found = ridge.solve(kernels.centred(gamma), 0.7)
        learner = kernels.learner(gamma, found.coefficients, found.intercept)
        assert_allclose(
            learner.scores(unseen), refitted(X, Y, weights, unseen, gamma, 0.7), 0, 1e-5
        )


@pytest.mark.parametrize("noise", [0.05, 1, 5])
@pytest.mark.parametrize("start", [1e-3, 0.05, 100])
def test_the_search_ends_near_the_best_penalty(random, noise, start):
    X, Y, weights = problem(random, 60, 30, noise)
    ridge, kernel = RidgeProblem(Y, weights, HeldOut.by_label(np.arange(60)), 1), X @ X.T
    least = min(ridge.solve(kernel, penalty).error for penalty in np.logspace(-5, 4, 40))
    assert ridge.search(kernel, start).error < 1.1 * least


def test_streamed_sums_are_scikit_learns_ridge_at_a_good_penalty(random):
    X, Y, weights = problem(random, 400, 40, noise=2)
    sums = sum(ridge_sums(X[b], Y[b], weights[b]) for b in np.split(np.arange(200), [1, 70]))
    found = solve_sums(sums.astype(float), X[200:], Y[200:], 1)
    # At ridge's optimum, the gradient of the squared error is the penalty times the weights.
    gradient = (X.T * weights)[:, :200] @ (Y - found.scores(X))[:200]
    penalty = np.median(gradient / found.weights)

    def predictions(penalty):
        return refitted(X[:200], Y[:200], weights[:200], X[200:], None, penalty)

    assert_allclose(found.scores(X[200:]), predictions(penalty), atol=1e-3)
    errors = [np.mean((predictions(penalty * step) - Y[200:]) ** 2) for step in (1, 0.01, 0.1)]
    assert errors[0] == min(errors)


def test_sums_of_constant_and_repeated_columns_are_solved(random):
    x = random.normal(size=(50, 1))
    for table, expected in (np.hstack([x, x, 0 * x]), 2 * x), (0 * x, 0 * x + 2 * x.mean()):
        sums = ridge_sums(table, 2 * x, np.ones(50)).astype(float)
        assert_allclose(solve_sums(sums, table, 2 * x, 1).scores(table), expected, atol=1e-3)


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
