"""The subcommands, their options and their help."""

import argparse
import os
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, NoReturn

from graphhaar.version import __version__

_FILES = """
SIGNALS has a row for each sample and a column for each node: delimited text
(also .gz or .zip, or - for standard input), Parquet, Excel, .npy, .npz, .mat or
.mtx. Recordings come as .ts, as arrays of samples x sensors x times, or as a
table with a row for each time step. COLUMN is a name, or a position from 0,
where -1 is the last.
GRAPH is ring, path, grid:28x28, or a file: an edge list, an adjacency table,
GraphML, or coordinates under the names x, y or latitude, longitude.
"""
_GRAPHS = """\
With a graph for each sample, SIGNALS is a table with a column of SMILES, a folder
of GraphML files with a table of labels, or a TU data set (a folder or a zip file).
With --node, SIGNALS has a row for each node of GRAPH, and unknown labels are empty.
"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"graphhaar: error: {message}. See '{self.prog} --help'.\n")


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="graphhaar",
        description="Classify signals on a graph, known or not, by Haar scattering.",
        epilog=_examples(
            "demo",
            "fit readings.csv --label state --output model.npz",
            "predict model.npz new.csv",
            "forecast readings.csv --horizon 24 --plot next.png",
            "connectivity readings.csv --graph roads.csv",
        ),
    )
    parser.add_argument("--version", action="version", version=f"graphhaar {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")
    for add_command in _add_demo, _add_fit, _add_predict, _add_forecast, _add_connectivity:
        add_command(commands)
    options = parser.parse_args(argv)
    if options.command == "fit":
        fit = commands.choices["fit"]
        if options.label is None and not options.targets and not _has_own_labels(options.signals):
            fit.error("the following arguments are required: --label or --target")
        if options.node is not None and options.graph is None:
            fit.error("--node needs --graph")
        if options.folds < 2:
            fit.error("--folds must be 2 or more")
        if options.step and not options.window:
            fit.error("--step needs --window")
    return options


def _has_own_labels(path: str) -> bool:
    """A .ts file has, and so may a folder or a zip file of graphs."""
    endings = PurePath(path.lower()).suffixes
    return ".ts" in endings[-2:] or endings[-1:] == [".zip"] or os.path.isdir(path)


def _add_demo(commands: Any) -> None:
    parser = commands.add_parser(
        "demo",
        help="classify digits whose pixels are scrambled",
        description="Scramble the pixels of 5,000 bundled MNIST digits, learn from 4,000,\n"
        "and test on the rest. Nothing is downloaded.",
        epilog=_examples("demo", "demo --plot digits.png"),
    )
    _add_plot(parser, "the scrambled digits, the recovered layout and the unscrambled digits")


def _add_fit(commands: Any) -> None:
    parser = commands.add_parser(
        "fit",
        help="train a model, validate it and save it",
        description="Train a classifier or a regressor, save it, and report its score on\n"
        "held-out samples beside those of two plain baselines.\n" + _FILES + _GRAPHS,
        epilog=_examples(
            "fit readings.csv --label state --output model.npz --plot geometry.png",
            "fit speeds.csv --label period --group day --graph roads.csv -o model.npz",
            "fit speeds.csv --target delay --group day --folds 7 -o model.npz",
            "fit GunPoint_TRAIN.txt --label 0 --graph path -o model.npz",
            "fit emg.csv --label gesture --window 2s --step 250ms --graph ring -o model.npz",
            "fit digits.npz --label y --graph grid:28x28 -o model.npz",
            "fit molecules.csv --target solubility -o model.npz",
            "fit papers.csv --node id --label topic --graph citations.csv -o model.npz",
        ),
    )
    parser.add_argument("signals", metavar="SIGNALS", help="the training samples")
    wanted = parser.add_mutually_exclusive_group()
    wanted.add_argument("--label", metavar="COLUMN", help="the classes; a .ts file has its own")
    wanted.add_argument(
        "--target",
        dest="targets",
        metavar="COLUMN",
        action="append",
        default=[],
        help="numbers to predict, in place of classes; may be repeated",
    )
    parser.add_argument("-o", "--output", metavar="MODEL", required=True, help="the file to write")
    parser.add_argument("--graph", help="by default the geometry is learned from the signals")
    parser.add_argument("--node", metavar="COLUMN", help="the names, if each row is a node")
    parser.add_argument(
        "--group",
        metavar="COLUMN",
        help="a day or a subject, say, whose samples are held out together",
    )
    parser.add_argument(
        "--time",
        action=argparse.BooleanOptionalAction,
        help="whether the last axis is time (default: if it is long enough)",
    )
    parser.add_argument(
        "--class-weight",
        metavar="WEIGHTS",
        type=_class_weights,
        help="'balanced', so that rare classes count as common ones do, or like fault=10,ok=1",
    )
    parser.add_argument(
        "--folds", metavar="N", type=_count, default=5, help="for validation (default: 5)"
    )
    parser.add_argument(
        "--scoring", metavar="NAME", help="for validation: a scikit-learn scorer, such as roc_auc"
    )
    parser.add_argument(
        "--permutations", metavar="N", type=_count, default=0, help="of the labels, for a p-value"
    )
    parser.add_argument(
        "--no-validation", action="store_true", help="skip validation, which takes a fit a fold"
    )
    _add_plot(parser, "the graph, given or learned, and the nodes that the model relies on")
    _add_smiles(parser)
    _add_reading_options(parser)
    cutting = parser.add_argument_group("a table with a row for each time step")
    cutting.add_argument("--trial", metavar="COLUMN", help="a sample ends where this changes")
    length = {"metavar": "LENGTH", "type": _length}
    cutting.add_argument("--window", help="of a sample: rows, or a time such as 2s", **length)
    cutting.add_argument("--step", help="from one window to the next (default: a window)", **length)
    _add_last_window(cutting)
    cutting.add_argument(
        "--sampling-rate", metavar="HZ", type=_rate, help="if no clock with a unit shows it"
    )


def _add_predict(commands: Any) -> None:
    parser = commands.add_parser(
        "predict",
        help="print a label or a number for each sample",
        description="Print one label a line, with no header. Columns match those of the\n"
        "training file by name, or by position where there are no names.\n"
        "The label column may still be there. Trials or windows are cut as in training.\n"
        "From a pipe, each is answered as soon as its rows have arrived.",
        epilog=_examples(
            "predict model.npz new.csv > labels.txt",
            "predict model.npz new.csv --probabilities --output labels.xlsx",
            "predict model.npz - < live.fifo",
        ),
    )
    parser.add_argument("model", metavar="MODEL", help="from 'graphhaar fit' or graphhaar.save")
    parser.add_argument("signals", metavar="SIGNALS", help="in any format that fit reads")
    parser.add_argument(
        "--table", action="store_true", help="print CSV, with the columns that are no signal"
    )
    parser.add_argument(
        "--probabilities", action="store_true", help="the table, with each class's probability"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write the table to .csv or .xlsx")
    parser.add_argument("--graph", help="for a model of nodes: a grown or a new graph")
    parser.add_argument("--node", metavar="COLUMN", help="for a model of nodes: their names")
    _add_last_window(parser)
    _add_smiles(parser)
    _add_text_options(parser)


def _add_forecast(commands: Any) -> None:
    parser = commands.add_parser(
        "forecast",
        help="forecast every column of a time-stamped table",
        description="Print the next rows of a table that has a row for each time and a column\n"
        "for each sensor, and report the held-out error beside that of the baselines.",
        epilog=_examples(
            "forecast speeds.csv --graph roads.csv --plot next.png > next.csv",
            "forecast sales.xlsx --horizon 28 --coverage 80 --output next.xlsx",
        ),
    )
    parser.add_argument("signals", metavar="SIGNALS", help="in any format that fit reads")
    parser.add_argument("--graph", help="on the sensors, as for fit")
    steps: dict[str, Any] = {"metavar": "STEPS", "type": _count}
    parser.add_argument("--horizon", default=12, help="how far ahead (default: 12)", **steps)
    parser.add_argument("--period", help="of a cycle (default: found)", **steps)
    parser.add_argument("--first", choices=["day", "month"], help="in dates such as 01/03/2012")
    parser.add_argument(
        "--coverage", metavar="PERCENT", type=_percent, help="add intervals that hold so many"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write the table to .csv or .xlsx")
    _add_plot(parser, "the last readings, the forecast and its interval")
    _add_reading_options(parser)


def _add_connectivity(commands: Any) -> None:
    parser = commands.add_parser(
        "connectivity",
        help="measure how much of a graph the signals reveal",
        description="Pair the nodes from the signals alone, then the pairs, and so on. For each\n"
        "level, print the share of these sets that are connected in the graph.\n" + _FILES,
        epilog=_examples(
            "connectivity speeds.csv --graph roads.csv --plot sets.png",
            "connectivity GunPoint_TRAIN.txt --ignore 0 --graph path --depth 6",
        ),
    )
    parser.add_argument("signals", metavar="SIGNALS", help="the samples; labels are not needed")
    parser.add_argument("--graph", required=True, help="the true graph")
    parser.add_argument("--label", metavar="COLUMN", help="left out, as with --ignore")
    parser.add_argument("--group", metavar="COLUMN", help="left out, as with --ignore")
    parser.add_argument("--depth", type=int, help="levels to learn (default: 4)")
    parser.add_argument(
        "--criterion", choices=["l1", "mixed"], default="l1", help="of pairing (default: l1)"
    )
    parser.add_argument(
        "--method", choices=["exact", "greedy"], default="exact", help="(default: exact)"
    )
    _add_plot(parser, "the sets on the graph, and their connectivity")
    _add_reading_options(parser)


def _add_last_window(parser: Any) -> None:
    text = "add a window that ends on the last row of each run"
    parser.add_argument("--last-window", action="store_true", help=text)


def _add_smiles(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--smiles", metavar="COLUMN", help="the molecules, if that is in doubt")


def _add_plot(parser: argparse.ArgumentParser, subject: str) -> None:
    parser.add_argument("--plot", metavar="FILE", help=f"draw {subject} (.png, .pdf or .svg)")


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    options = _add_text_options(parser)
    repeated = {"metavar": "COLUMN", "action": "append", "default": []}
    options.add_argument("--ignore", help="leave a column out; may be repeated", **repeated)
    options.add_argument(
        "--keep", help="an input, whatever it looks like; may be repeated", **repeated
    )
    options.add_argument("--time-column", metavar="COLUMN", help="the clock, if it is in doubt")
    options.add_argument(
        "--pivot", metavar="COLUMN", help="the sensors' names, if a row is one reading"
    )
    options.add_argument(
        "--graph-holds",
        dest="holds",
        choices=["weights", "distances", "xy", "latlon"],
        help="what the numbers in GRAPH are, if it does not name them",
    )
    options.add_argument(
        "--neighbors",
        dest="n_neighbors",
        metavar="K",
        type=int,
        default=8,
        help="link coordinates to their K nearest (default: 8)",
    )
    options.add_argument(
        "--radius",
        type=float,
        help="link coordinates within this distance instead (in degrees, on the globe)",
    )


def _add_text_options(parser: argparse.ArgumentParser) -> Any:
    options = parser.add_argument_group("reading files")
    options.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row of SIGNALS names the columns (default: the file decides)",
    )
    options.add_argument(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, '.' or ',' (default: each file decides)",
    )
    options.add_argument("--encoding", help="of text that is not Unicode, such as cp1252")
    options.add_argument("--array", metavar="NAME", help="the signals, among a file's arrays")
    return options


def _class_weights(text: str) -> str | dict[str, float]:
    pairs = re.findall(r"(.+?)[=:](\d*\.?\d+)(?:,|$)", text)
    if text != "balanced" and not re.fullmatch(r".+[=:]\d*\.?\d+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is neither 'balanced' nor like fault=10,ok=1")
    return {label: float(weight) for label, weight in pairs} or text


def _rate(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not float(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return float(text)


def _percent(text: str) -> float:
    if not 1 <= _rate(text.removesuffix("%")) < 100:
        raise argparse.ArgumentTypeError(f"{text!r} is no percentage from 1 to below 100")
    return float(text.removesuffix("%"))


def _length(text: str) -> str:
    if not re.fullmatch(r"\d*\.?\d+ ?[^\W\d]+", text):
        _count(text)
    return text


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _examples(*commands: str) -> str:
    return "\n  graphhaar ".join(["examples:", *commands])
