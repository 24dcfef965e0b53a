"""The files that the options name: reading the inputs, and guarding the outputs."""

import os
import signal
from argparse import Namespace
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx

from graphhaar.cli.console import on_interrupt
from graphhaar.datasets import Signals, read_graph, read_signals
from graphhaar.files.sources import STANDARD_INPUT
from graphhaar.storage import save
from graphhaar.storage.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURE_ENDINGS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")


def read_inputs(options: Namespace, *more: str) -> tuple[Signals, nx.Graph | None]:
    """The signals and the graph; ``more`` are further options that go to ``read_signals``."""

    def given(*names: str) -> dict[str, Any]:
        return {name: getattr(options, name) for name in ("decimal", "encoding", *names)}

    if options.signals == options.graph == STANDARD_INPUT:
        raise ValueError("only one of the signals and the graph can come from standard input.")
    columns = "label", "group", "ignore", "keep", "time_column", "pivot"
    signals = read_signals(options.signals, **given(*columns, "header", "array", *more))
    if options.graph is None:
        return signals, None
    return signals, read_graph(options.graph, signals, **given("holds", "n_neighbors", "radius"))


def check_outputs(options: Namespace) -> None:
    """Refuse before the work what would fail after it, or would overwrite an input."""
    roles = "model", "signals", "graph", "output", "plot"
    paths = {role: path for role in roles if (path := getattr(options, role, None)) is not None}
    role_of: dict[Path, str] = {}
    for role, path in paths.items():
        target = Path(os.path.realpath(path))
        if role in ("output", "plot"):
            if target in role_of:
                raise ValueError(f"{path}: --{role} would overwrite the {role_of[target]}.")
            if target.is_dir():
                raise ValueError(f"{path}: this is a folder; --{role} needs the name of a file.")
            if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
                raise ValueError(f"{path}: its folder does not exist, or cannot be written to.")
        role_of[target] = role
    if "plot" in paths:
        if Path(options.plot).suffix.lower() not in _PICTURE_ENDINGS:
            raise ValueError(f"{options.plot}: end it in one of {', '.join(_PICTURE_ENDINGS)}.")
        if find_spec("matplotlib") is None:
            raise ValueError("--plot needs matplotlib: pip install 'graphhaar[plot]'.")


def write_outputs(
    options: Namespace, figure: "Figure | None", model: Any = None, notes: Any = None
) -> None:
    """Write the picture and the model, where there is one; if either fails, neither is kept."""
    # Here Ctrl-C has to be an exception, which removes what is half written.
    with on_interrupt(signal.default_int_handler), ExitStack() as drafts:
        if figure is not None:
            file = drafts.enter_context(replacing(options.plot))
            figure.savefig(file, format=Path(options.plot).suffix[1:].lower(), dpi=130)
            file.flush()
        if model is not None:
            save(model, options.output, notes=notes)
