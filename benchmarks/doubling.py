"""What twice the samples gain or lose, across each switch in the table of sizes.

    python -m benchmarks.doubling [plane checkers clusters rhythms] [--most 24000]

Scores are balanced accuracies on 20,000 unseen samples, where chance alone moves them by up to half
a point. The smaller set is the first half of the larger.
"""

import argparse
import time

import numpy as np
from sklearn.metrics import balanced_accuracy_score

import graphhaar as gh
from graphhaar.models.blend import sizes

N_UNSEEN = 20_000


def plane(random, y):
    """Two overlapping Gaussians."""
    return random.normal(size=(len(y), 30)) + 0.4 * y[:, None]


def checkers(random, y):
    """A board of 6 x 6 squares."""
    rows, columns = random.integers(6, size=len(y)), 2 * random.integers(3, size=len(y))
    return np.column_stack([rows, columns + (rows + y) % 2]) + random.random((len(y), 2))


def clusters(random, y):
    """A thousand small clusters in each class."""
    centres = np.random.default_rng(0).normal(size=(1000, 2, 12))
    return centres[random.integers(1000, size=len(y)), y] + random.normal(0, 0.25, (len(y), 12))


def rhythms(random, y):
    """Noisy series of 64 steps, whose frequencies differ a little."""
    phases = np.outer(0.5 + 0.02 * y, np.arange(64)) + random.uniform(0, 7, (len(y), 1))
    return np.sin(phases) + random.normal(0, 1, phases.shape)


KINDS = {make.__name__: make for make in (plane, checkers, clusters, rhythms)}


def draw(make, n_samples, share, seed):
    random = np.random.default_rng(seed)
    y = 1 * (random.random(n_samples) < share)
    return make(random, y).astype(np.float32), y


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=", ".join(KINDS))
    parser.add_argument("--least", type=int, default=0, help="skip switches below so many samples")
    parser.add_argument("--most", type=int, default=10**6, help="skip sets of more samples")
    parser.add_argument("--shares", type=float, nargs="+", default=[0.5, 0.1])
    options = parser.parse_args()
    switches = sizes.TRIED, 2 * sizes.TRIED, sizes.EXACT, 2 * sizes.EXACT, sizes.SVM
    switches = [each for each in switches if options.least <= each <= options.most // 2]
    for kind in options.kinds:
        for share in options.shares:
            X, y = draw(KINDS[kind], 2 * sizes.SVM, share, seed=1)
            unseen, truth = draw(KINDS[kind], N_UNSEEN, share, seed=2)
            scores, cells = {}, []
            for size in sorted({*switches, *(2 * each for each in switches)}):
                start = time.perf_counter()
                model = gh.HaarScatteringClassifier().fit(X[:size], y[:size])
                seconds = time.perf_counter() - start
                scores[size] = 100 * balanced_accuracy_score(truth, model.predict(unseen))
                cells.append(f"{size:,}: {scores[size]:.1f} in {seconds:.1f} s")
            loss = max(scores[each] - scores[2 * each] for each in switches)
            print(f"{kind}, {share:.0%} in one class. Most lost: {max(0, loss):.1f}", flush=True)
            print("   ", "; ".join(cells))


if __name__ == "__main__":
    main()
