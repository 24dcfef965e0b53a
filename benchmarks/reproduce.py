"""Run rows of the results tables by name, and record settings, seed, score, time and memory.

    python -m benchmarks.reproduce --list
    python -m benchmarks.reproduce mnist-scrambled/default 'cifar10-*/default' [--quick]
    python -m benchmarks.reproduce 'ucr-*' 'recording-*' --peers peers/bin/python --summary

Each row writes one JSON file. A row that has its file already is only printed, so the same command
resumes after an interruption. The score is accuracy or R², as a mean over the task's splits; times
are their sums, without compilation. Small sets run on one thread, and images on all cores.
"""

import argparse
import sys
from contextlib import closing
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks.experiments import plots
from benchmarks.experiments.rows import ROWS
from benchmarks.experiments.running import Runner
from benchmarks.experiments.splits import QUICK_SAMPLES
from benchmarks.experiments.summary import summarise
from benchmarks.support.processes import MeasurementError, add_interpreter_options


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("rows", nargs="*", help="names of rows; * and ? match as in a shell")
    add("--list", action="store_true", help="print the names of the rows, and run none")
    add("--quick", action="store_true", help=f"one split, of at most {QUICK_SAMPLES} samples")
    add("--validation", action="store_true", help="score on held-out training samples")
    add("--seed", type=int, default=0)
    add("--output", type=Path, default=Path("results"), help="folder of results")
    add("--summary", action="store_true", help="print tables of all results so far, in Markdown")
    add("--plot", metavar="IMAGE", help="plot accuracy against time, from the results so far")
    add("--figure7", metavar="IMAGE", help="plot error against transforms, and run its rows")
    add_interpreter_options(parser)
    options = parser.parse_args()
    matches = {each: [row for row in ROWS if fnmatchcase(row, each)] for each in options.rows}
    if unknown := [pattern for pattern, rows in matches.items() if not rows]:
        parser.error(f"no row is called {unknown[0]!r}; see --list")
    options.rows = [row for rows in matches.values() for row in rows]
    options.rows += plots.FIGURE_7_ROWS if options.figure7 else []
    return options


def run(runner, name):
    """Print a row's result or why it has none, and return whether it has one."""
    try:
        result = runner.result(name)
    except MeasurementError as failure:
        print(f"{name} failed: {failure}", file=sys.stderr, flush=True)
        return False
    line = "{row:<50}{score:7.4f}  fit {fit_seconds:7.2f} s  predict {predict_seconds:6.2f} s"
    memory = "  {peak_gigabytes:.2f} GB" if result["peak_gigabytes"] else ""
    print((line + memory).format(**result), flush=True)
    return True


def main():
    options = parse_options()
    if options.list or not (options.rows or options.summary or options.plot):
        print("\n".join(options.rows or ROWS))
        return
    with closing(Runner(options)) as runner:
        failed = [name for name in dict.fromkeys(options.rows) if not run(runner, name)]
        results = runner.finished()
    if options.summary:
        print(summarise(results))
    if failed:
        sys.exit(f"These rows failed: {' '.join(failed)}")
    if options.figure7:
        plots.figure_7(results, options.figure7)
    if options.plot:
        try:
            plots.accuracy_against_time(results, options.plot)
        except MeasurementError as failure:
            sys.exit(f"Nothing was drawn: {failure}")


if __name__ == "__main__":
    main()
