"""Speed beside what cannot share our process: aeon's MiniRocket, and another checkout.

    python -m benchmarks.compare words one-series --peers peers/bin/python
    python -m benchmarks.compare fit --checkout ../graphhaar-0.1

Each side times itself in a process of its own, after a call that compiles, and gives its best time.
MiniRocket runs on one thread, as we do beside it; the two checkouts have all cores.
"""

import argparse
import pickle
import tempfile
import time
import timeit
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.support.processes import MeasurementError, add_interpreter_options, start_worker

SECONDS_A_CASE = 2
SERIES_SHAPES = [(2000, 100), (500, 1000), (50, 10_000)]


def best_seconds(call):
    call()
    times, deadline = [], time.perf_counter() + SECONDS_A_CASE
    while len(times) < 2 or time.perf_counter() < deadline:
        times.append(timeit.timeit(call, number=1))
    return min(times)


# Workers call these. Each imports its own library, since no interpreter has both.


def our_transform(X):
    import graphhaar as gh

    words = gh.HaarWords(gh.Path(X.shape[1])).fit(X)
    return best_seconds(lambda: words.transform(X)), f"{words.transform(X[:1]).size:,} features"


def minirocket_transform(X):
    from aeon.transformations.collection.convolution_based import MiniRocket

    X = X[:, None]
    rocket = MiniRocket(random_state=0).fit(X)
    return best_seconds(lambda: rocket.transform(X)), f"{rocket.transform(X[:1]).size:,} features"


def our_prediction(X, y, new):
    import graphhaar as gh

    with tempfile.TemporaryDirectory() as folder:
        gh.save(gh.HaarScatteringClassifier().fit(X, y), path := Path(folder, "model.npz"))
        model = gh.load(path)
    return best_seconds(lambda: model.predict(new)), f"{len(model.members_)} member(s)"


def minirocket_prediction(X, y, new):
    from aeon.classification.convolution_based import MiniRocketClassifier

    model = pickle.loads(pickle.dumps(MiniRocketClassifier(random_state=0).fit(X[:, None], y)))
    return best_seconds(lambda: model.predict(new[:, None])), "from a pickle"


def default_fit(split):
    import graphhaar as gh

    model = gh.HaarScatteringClassifier(split.graph)
    seconds = best_seconds(lambda: model.fit(split.X, split.y))
    return seconds, f"{model.score(split.X_test, split.y_test):.1%} right on other training images"


def words():
    for shape in SERIES_SHAPES:
        X = np.random.default_rng(0).standard_normal(shape, np.float32).cumsum(axis=1)
        yield f"transform {shape[0]:,} series of {shape[1]:,} steps", [X]


def one_series():
    from benchmarks.support.synthetic import bursts

    for _, n_steps in SERIES_SHAPES[:2]:
        X, y = bursts(201, n_steps)
        yield f"predict one series of {n_steps:,} steps", [X[:-1], y[:-1], X[-1:]]


def fit():
    import graphhaar as gh
    from benchmarks.experiments.splits import Split

    X, y = gh.datasets.load_mnist("bundled")
    X = X.reshape(-1, 28, 28)[:, ::2, ::2].reshape(len(X), -1)
    digits = Split.of(X, y, np.arange(300), np.arange(300, 1300), gh.Grid(14, 14))
    yield "fit 300 x 196 digits, scrambled", [digits.scrambled(0)]
    yield "fit 300 x 196 digits, no grid", [replace(digits, graph=None)]
    yield "fit 300 x 196 digits, grid given", [digits]
    X, y = gh.datasets.load_cifar100("train")
    photos = Split.of(X, y, np.arange(2000), np.arange(2000, 3000), gh.Grid(32, 32))
    yield "fit 2,000 images in 100 classes, no grid", [replace(photos, graph=None)]
    yield "fit 2,000 images in 100 classes, grid given", [photos]


GROUPS = {  # the cases, our function, the rival's, and where that runs
    "words": (words, our_transform, minirocket_transform, "peers"),
    "one-series": (one_series, our_prediction, minirocket_prediction, "peers"),
    "fit": (fit, default_fit, default_fit, "checkout"),
}


def report(group, options):
    cases, ours, theirs, place = GROUPS[group]
    threads, rival = (1, "MiniRocket") if place == "peers" else (None, "the checkout")
    with (
        start_worker(place, options, threads) as there,
        start_worker("here", options, threads) as here,
    ):
        for label, arguments in cases():
            seconds, note = here.call(ours, *arguments)
            their_seconds, their_note = there.call(theirs, *arguments)
            print(
                f"{label}: {their_seconds / seconds:.2f}x; we {1000 * seconds:,.2f} ms ({note}), "
                f"{rival} {1000 * their_seconds:,.2f} ms ({their_note})",
                flush=True,
            )
            if options.quick:
                break


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("--quick", action="store_true", help="only the first case of each group")
    add_interpreter_options(parser)
    options = parser.parse_args()
    for group in options.groups:
        try:
            report(group, options)
        except MeasurementError as failure:
            raise SystemExit(f"{group} failed: {failure}") from None


if __name__ == "__main__":
    from benchmarks import compare  # workers find a function by the name of its module

    compare.main()
