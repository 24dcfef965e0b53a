"""The manual's pictures of a partition and of a sign word, from the library's own output.

python -m benchmarks.pictures [--folder docs/images]
"""

import argparse
import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import graphhaar as gh

BLUE, ORANGE, GREY = "#0b62a4", "#e8830c", "#555555"
N_COLOURS = 48  # a small palette keeps the files small


def draw_partition():
    """Three levels of a partition that was learned from digits, without their grid."""
    X, _ = gh.datasets.load_mnist()
    partition = gh.learn_partition(X, depth=3)
    grid, is_lit = gh.Grid(28, 28, diagonal=True), (X > 0).mean(axis=0) > 0.01
    figure = Figure(figsize=(9, 3.3), layout="constrained")
    for level, axes in enumerate(figure.subplots(1, 3), start=1):
        gh.analysis.plot_partition(partition, grid, level, is_lit, ax=axes)
        axes.set_title(f"Level {level}: sets of {2**level} pixels")
    return figure


def draw_word():
    """One word of ``HaarWords`` on one series, from its letters to its features."""
    random, steps = np.random.default_rng(0), np.arange(128)
    phases = random.uniform(0, 7, (20, 1))
    X = np.sin((steps / 26) ** 2 + phases) + 0.02 * random.normal(size=(20, len(steps)))
    transformer = gh.HaarWords(gh.Path(len(steps))).fit(X)
    ends = np.cumsum([each.n_columns for each in transformer.words_])
    features = np.split(transformer.transform(X[:1])[0], ends)
    # The first family reads the series as it is, in one window.
    first = [each.group.family for each in transformer.words_].index(0)
    words = transformer.words_[first]
    n_letters = words.group.n_letters
    by_word = features[first].reshape(-1, 2**n_letters)
    word = np.bitwise_count(words.maps).sum(axis=1).argmin()  # few differences are easy to follow

    # The library only keeps the counts, so the letters are worked out again and checked.
    series = transformer.sensors_(X[:1, :, None])[0, 0]
    maps, thresholds = signed_maps(series, words.group)[words.maps[word]], words.thresholds[word]
    letters = maps > thresholds[:, None]
    values = 2 ** np.arange(n_letters) @ letters
    shares = np.bincount(values, minlength=2**n_letters) / len(steps)
    np.testing.assert_allclose(np.sqrt(shares), by_word[word], atol=1e-6)

    figure = Figure(figsize=(9, 4.4), layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=[3, 1])
    top, *rows = left.subplots(1 + n_letters, sharex=True)
    top.plot(series, color=GREY)
    top.set_title("A letter is 1 (shaded) where its map exceeds its threshold")
    label_row(top, "series")
    for number, axes in enumerate(rows):
        axes.plot(maps[number], color=BLUE)
        axes.axhline(thresholds[number], color=GREY, linestyle="--", linewidth=0.8)
        shading = {"color": BLUE, "alpha": 0.18, "linewidth": 0, "step": "mid"}
        axes.fill_between(steps, letters[number], transform=axes.get_xaxis_transform(), **shading)
        label_row(axes, f"letter {number + 1}")

    spellings = [f"{value:0{n_letters}b}"[::-1] for value in range(2**n_letters)]
    marked = np.flatnonzero(values == shares.argmax())
    step = marked[len(marked) // 2]
    for axes in top, *rows:
        axes.axvline(step, color=ORANGE)
    rows[-1].set_xlabel(f"step (at the orange line, the letters spell {spellings[values[step]]})")
    rows[-1].set_xlim(0, steps[-1])

    axes, order = right.subplots(), np.argsort(spellings)
    colours = np.where(order == values[step], ORANGE, BLUE)
    axes.barh(np.array(spellings)[order], by_word[word][order], color=colours)
    axes.set(title="The word's features", xlabel="√(share of the steps)", ylim=(len(order), -1))
    return figure


def signed_maps(series, group):
    """Every mean and half difference of a patch that is centred on each step."""
    reach = (2**group.depth - 1) * group.dilation
    maps = np.pad(series, (reach - reach // 2, reach // 2))[None]
    for level in range(group.depth):
        distance = group.dilation << level
        first, second = maps[:, :-distance], maps[:, distance:]
        maps = np.vstack([first + second, first - second]) / 2
    return maps


def label_row(axes, text):
    axes.set_yticks([])
    axes.set_ylabel(text, rotation=0, ha="right", va="center")


def write(figure, path):
    figure.savefig(drawn := io.BytesIO(), format="png", dpi=90)
    picture = Image.open(drawn).convert("RGB").quantize(N_COLOURS, Image.Quantize.FASTOCTREE)
    picture.save(path, optimize=True)
    print(f"wrote {path}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folder", type=Path, default=Path("results"))
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    write(draw_partition(), folder / "partition.png")
    write(draw_word(), folder / "word.png")


if __name__ == "__main__":
    main()
