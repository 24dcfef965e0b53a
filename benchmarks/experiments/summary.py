"""Tables in Markdown of the rows that have results."""

import pandas as pd
from scipy.stats import gmean

from benchmarks.experiments.collections import best_published
from benchmarks.experiments.measure import total_seconds
from benchmarks.experiments.rows import ROWS
from benchmarks.experiments.series import published

TITLES = {
    "ucr": "UCR sets: accuracy, %",
    "ragged": "UCR sets with gaps or unequal lengths: accuracy, %",
    "uea": "UEA sets: accuracy, %",
    "short": "UEA sets of few steps: accuracy, %",
    "recording": "Recordings: accuracy, %",
    "response": "Evoked responses and heartbeats: AUC and balanced accuracy, %",
    "table": "Tables and sensor networks: accuracy, %",
    "graph": "Meshes and irregular graphs: accuracy, %",
    "regression": "Regression: R²",
    "tu": "TU sets of graphs, ten folds: accuracy, %",
    "fold": "TU sets of graphs, first fold: accuracy, %",
    "nodes": "Nodes of one graph: accuracy or AUC, %",
    "nodes1": "Nodes of one graph, first split: accuracy or AUC, %",
    "digits": "Bundled digits: accuracy, %",
}
RACED = "ragged", "uea", "recording"  # with one figure for speed


def by_method(results, suite, value):
    """A row for each data set of a suite, and a column for each method."""
    cells = {}
    for name, result in results.items():
        if name.startswith(f"{suite}-"):
            data, method = name.removeprefix(f"{suite}-").split("/")
            cells.setdefault(data, {})[method] = value(result)
    return pd.DataFrame.from_dict(cells, orient="index")


def percent(result):
    return 100 * result["score"]


def summarise(results):
    sections = {title: _suite(results, suite) for suite, title in TITLES.items()}
    sections["Recordings, UEA and ragged sets together"] = _speed(
        pd.concat([by_method(results, suite, total_seconds) for suite in RACED])
    )
    molecules = by_method(results, "molecules", lambda each: each["score"])
    sections["Molecules, split by scaffold: RMSE or AUC"] = _markdown(molecules, 3)
    errors = by_method(results, "tser", lambda each: each["score"])
    sections["Regression on series: RMSE"] = _markdown(errors, 3)
    sections["A tenth of the readings missing: accuracy, %"] = _missing(results)
    sections["Forecasts and failed sensors"] = _forecasts(results)
    sections["Images and volumes, on all cores"] = _large(results)
    return "\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items() if text)


def _suite(results, suite):
    is_regression = suite == "regression"
    scores = by_method(results, suite, (lambda each: each["score"]) if is_regression else percent)
    if scores.empty:
        return ""
    n_sets = len({name.split("/")[0] for name in ROWS if name.startswith(f"{suite}-")})
    others = best_published() if suite == "tu" else published(suite)
    scores = scores.join(100 * others.add_suffix(" (published)"))
    if suite in ("table", "graph", "regression"):
        rivals = scores.filter(["svc", "svr", "ridge"])
        scores["lead over the better peer"] = scores.get("default") - rivals.max(axis=1)
    elif suite not in ("response", "nodes", "nodes1"):
        # A method that lacks a set gets no mean, as it could not be compared.
        scores.loc[f"Mean, {len(scores)} of {n_sets} sets"] = scores.mean(skipna=False)
    if {"default", "no-graph"} <= set(scores):
        scores["gain from the graph"] = scores["default"] - scores["no-graph"]
    table = _markdown(scores, 3 if is_regression else 2)
    return f"{table}\n\n{_speed(by_method(results, suite, total_seconds))}".strip()


def _speed(seconds):
    if "default" not in seconds:
        return ""
    lines = {}
    for method in seconds.columns.drop("default"):
        if len(both := seconds[["default", method]].dropna()):
            lines[method] = {
                "sets": len(both),
                "its seconds": both[method].sum(),
                "the default's": both["default"].sum(),
                "geometric mean of the ratios": gmean(both[method] / both["default"]),
            }
    table = _markdown(pd.DataFrame.from_dict(lines, orient="index"))
    return table and f"Time to fit and predict, on one thread:\n\n{table}"


def _missing(results):
    lines = {}
    for name, result in results.items():
        if name.startswith("missing-") and (whole := results.get(name.removeprefix("missing-"))):
            task = name.removeprefix("missing-").split("/")[0]
            lines[task] = {"complete": percent(whole), "with gaps": percent(result)}
    if not lines:
        return ""
    table = pd.DataFrame.from_dict(lines, orient="index")
    table.loc["Mean"] = table.mean()
    return _markdown(table.assign(lost=table["complete"] - table["with gaps"]))


def _forecasts(results):
    lines = {}
    for name, result in results.items():
        if steps := result["splits"][0].get("steps"):
            shown = [ahead for ahead in (1, 6, 12) if ahead <= len(steps["mae"])]
            kinds = "mae", "rmse"
            lines[name] = {f"{k.upper()} {n}": steps[k][n - 1] for k in kinds for n in shown}
            lines[name]["coverage, %"] = 100 * pd.Series(steps.get("coverage"), dtype=float).mean()
            lines[name] |= {
                "fit, s": result["fit_seconds"],
                "predict, s": result["predict_seconds"],
            }
    return _markdown(pd.DataFrame.from_dict(lines, orient="index").reindex(lines))


def _large(results):
    lines = {}
    for name, result in results.items():
        if ROWS[name].is_large and not name.startswith("molecules-"):
            lines[name] = {
                "error, %": 100 - percent(result),
                "calibration error, %": 100 * (result["calibration_error"] or float("nan")),
                "fit, s": result["fit_seconds"],
                "predict, s": result["predict_seconds"],
                "GB": result["peak_gigabytes"],
            }
            if name.endswith("/default") and (
                other := results.get(name.replace("/default", "/checkout"))
            ):
                ratio = total_seconds(other) / total_seconds(result)
                lines[name]["the checkout's time over ours"] = ratio
    return _markdown(pd.DataFrame.from_dict(lines, orient="index").reindex(lines))


def _markdown(table, decimals=2):
    if table.empty:
        return ""

    def text(value):
        return "" if pd.isna(value) else f"{value:.{0 if isinstance(value, int) else decimals}f}"

    lines = [["", *table.columns], ["---"] * (1 + table.shape[1])]
    lines += [[name, *map(text, values)] for name, *values in table.itertuples()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
