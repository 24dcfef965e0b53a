"""``graphhaar forecast``: from a table of times by sensors to the next rows."""

import sys
import warnings
from argparse import Namespace
from importlib.util import find_spec

import numpy as np

from graphhaar.cli.files import check_outputs, write_outputs
from graphhaar.cli.prediction_table import as_csv, write_table
from graphhaar.files.graphs.read import read_graph
from graphhaar.files.history import read_history_file
from graphhaar.files.sources import blaming, ending
from graphhaar.models import HaarForecaster


def run(options: Namespace) -> str:
    check_outputs(options)
    if options.output and ending(options.output) == ".xlsx" and find_spec("openpyxl") is None:
        raise ValueError("writing .xlsx needs openpyxl: pip install 'graphhaar[excel]'.")
    asked = {"time": options.time_column, "pivot": options.pivot}
    asked |= {"ignore": options.ignore, "keep": options.keep}
    text = {"decimal": options.decimal, "encoding": options.encoding}
    with warnings.catch_warnings():
        # Here the dates are wanted, though not as a signal.
        warnings.filterwarnings("ignore", ".*left out, as it holds dates or times")
        signals = read_history_file(
            options.signals, asked, options.header, array=options.array, first=options.first, **text
        )
    history, graph = signals.X, None
    if options.graph is not None:
        linking = {name: getattr(options, name) for name in ("holds", "n_neighbors", "radius")}
        graph = read_graph(options.graph, signals, **linking, **text)
    with blaming(options.signals):
        model = HaarForecaster(graph, options.horizon, period=options.period).fit(history)
        forecast = model.predict(history)
        low, high = model.predict_interval(history, (options.coverage or 90) / 100)

    columns = [(forecast.index.name or "row", np.array(forecast.index.astype(str), object))]
    parts = {"": forecast, " low": low, " high": high} if options.coverage else {"": forecast}
    for name in forecast:
        for suffix, part in parts.items():
            columns.append((name + suffix, np.array([float(f"{x:.9g}") for x in part[name]])))
    if options.plot:
        from graphhaar.analysis.plots.forecasts import draw_forecast

        write_outputs(options, draw_forecast(history, forecast, low, high, options.coverage or 90))
    if options.output:
        write_table(options.output, columns)
        return str(model.summary())
    print(model.summary(), file=sys.stderr)
    return as_csv(columns).rstrip("\n")
