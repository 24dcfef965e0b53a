"""Run rows of the results tables by name, and record settings, seed, error, time and memory.

    python -m benchmarks.reproduce --list
    python -m benchmarks.reproduce mnist-scrambled/default 'cifar10-*/default' [--quick]

Each row runs in a process of its own and writes one JSON file. A row that has its file already
is only printed, so the same command resumes after an interruption.
"""

import argparse
import json
import time
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.experiments import ROWS, TRANSFORM_COUNTS, load_task
from benchmarks.processes import in_new_process, peak_gigabytes

QUICK_SAMPLES = 2000


def run(row, seed, quick, validation):
    task = row.partition("/")[0]
    (X, y), (X_test, y_test), graph = load_task(task, seed, validation, quick and QUICK_SAMPLES)
    model = ROWS[row](graph)
    model.set_params(**{name: seed for name in model.get_params() if "random_state" in name})
    start = time.perf_counter()
    model.fit(X, y)
    fitted = time.perf_counter()
    error = 1 - model.score(X_test, y_test)
    search = getattr(model, "cv_results_", {})
    return {
        "row": row,
        "settings": {name: repr(value) for name, value in model.get_params().items()},
        "chosen": {name: values[model.best_index_] for name, values in search.items()},
        "seed": seed,
        "scored_on": "validation" if validation else "test",
        "n_train": len(X),
        "n_scored": len(X_test),
        "error_percent": round(100 * error, 3),
        "fit_seconds": round(fitted - start, 1),
        "predict_seconds": round(time.perf_counter() - fitted, 1),
        "peak_gigabytes": round(peak_gigabytes(), 2),
    }


def result_of(row, options):
    tags = [tag for tag in ("quick", "validation") if getattr(options, tag)]
    path = options.output / ("_".join([*row.split("/"), f"seed{options.seed}", *tags]) + ".json")
    if not path.exists():
        result = in_new_process(run, row, options.seed, options.quick, options.validation)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(json.dumps(result, indent=2, default=str))
        path.with_suffix(".part").replace(path)
    return json.loads(path.read_text())


def figure_7(options):
    from graphhaar.analysis import plot_error_by_transforms

    rows = [f"mnist-scrambled/structured-T{count}" for count in TRANSFORM_COUNTS]
    errors = [result_of(row, options)["error_percent"] / 100 for row in rows]
    axes = plot_error_by_transforms(TRANSFORM_COUNTS, errors)
    axes.figure.savefig(options.figure7, dpi=90, bbox_inches="tight")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", help="names of rows; * and ? match as in a shell")
    parser.add_argument("--list", action="store_true", help="print the name of every row")
    parser.add_argument("--quick", action="store_true", help=f"use {QUICK_SAMPLES} samples")
    parser.add_argument("--validation", action="store_true", help="hold out training samples")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=Path("results"), help="folder of results")
    parser.add_argument("--figure7", metavar="IMAGE", help="plot error against transforms")
    options = parser.parse_args()
    if options.list or not (options.rows or options.figure7):
        print("\n".join(ROWS))
    matches = {pattern: [row for row in ROWS if fnmatch(row, pattern)] for pattern in options.rows}
    if unknown := [pattern for pattern, rows in matches.items() if not rows]:
        parser.error(f"no row is called {unknown[0]!r}; see --list")
    for row in dict.fromkeys(row for rows in matches.values() for row in rows):
        print(
            "{row:<40}{error_percent:6.2f}%  fit {fit_seconds:5} s  predict {predict_seconds:4} s"
            "  {peak_gigabytes:.2f} GB".format(**result_of(row, options)),
            flush=True,
        )
    if options.figure7:
        figure_7(options)


if __name__ == "__main__":
    main()
