"""Table 1 and Figure 4 of the paper, by simulation.

python -m benchmarks.theory [table1 | figure4] [--image docs/images/ring_recovery.png]
"""

import argparse
import math
from pathlib import Path

import numpy as np

import graphhaar as gh
from graphhaar import analysis

DEPTH = 5
PROBABILITY = 0.8
RING_SIZES = range(16, 129, 16)
SAMPLE_SIZES = range(50, 1250, 50)


def table_1():
    noise = np.random.default_rng(0).standard_normal((100_000, 256), np.float32)
    # White noise looks the same along every partition.
    partition = gh.learn_partition(None, DEPTH, gh.Path(256))
    variances = analysis.variance_by_order(noise, partition)
    print(f"Table 1: variance by order at depth {DEPTH}, {len(noise):,} signals of white noise")
    print(f"{'order':>5} {'measured':>10} {'C(J, m) (1 - 2/pi)^m':>22}")
    for order in range(1, DEPTH + 1):
        estimate = math.comb(DEPTH, order) * (1 - 2 / math.pi) ** order
        print(f"{order:>5} {variances[order]:>#10.3g} {estimate:>#22.3g}")


def figure_4(n_trials, image):
    table = analysis.ring_recovery(RING_SIZES, SAMPLE_SIZES, n_trials=n_trials)
    needed = table.apply(samples_needed, axis=1)
    print(f"Figure 4: samples that recover the ring in {PROBABILITY:.0%} of {n_trials} trials")
    print(f"correlation gap {analysis.correlation_gap():.4f}")
    print(f"{'nodes':>5} {'measured':>10} {'bound':>12}")
    for n_nodes, count in needed.items():
        bound = analysis.ring_sample_bound(n_nodes, failure=1 - PROBABILITY)
        print(f"{n_nodes:>5} {count:>10,.0f} {bound:>12,.0f}")
    needed = needed.dropna()
    print(f"measured growth: nodes ** {np.polyfit(np.log(needed.index), np.log(needed), 1)[0]:.2f}")

    figure = analysis.plot_ring_recovery(table, PROBABILITY).figure
    figure.set_size_inches(6, 4)
    image.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(image, dpi=100)
    print(f"wrote {image}")


def samples_needed(probabilities):
    """Where the probability last rises through the target, or NaN if that is off the grid."""
    below = np.flatnonzero(probabilities < PROBABILITY)
    if not len(below) or below[-1] == len(probabilities) - 1:
        return np.nan
    crossing = probabilities.iloc[below[-1] : below[-1] + 2]
    return np.interp(PROBABILITY, crossing, crossing.index)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=["table1", "figure4"], help="by default both")
    parser.add_argument("--trials", type=int, default=200, help="for each cell of Figure 4")
    parser.add_argument("--image", type=Path, default=Path("results/ring_recovery.png"))
    options = parser.parse_args()
    if options.part != "figure4":
        table_1()
    if options.part != "table1":
        figure_4(options.trials, options.image)


if __name__ == "__main__":
    main()
