"""The text format of the TUDataset collection (Morris et al., 2020), in a folder or a zip file.

``NAME_A.txt`` lists the edges, and ``NAME_graph_indicator.txt`` the graph of each node; both count
from 1. Optional files give labels and attributes, a line for each node, edge or graph.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import networkx as nx
import numpy as np

from graphhaar.checks.names import plain_spelling, some_of
from graphhaar.files.collections.listing import Listing
from graphhaar.files.labels import labels_in_table
from graphhaar.files.sources import FilePath, decoding, file_error, reporting_damage, warn_about
from graphhaar.files.tables.delimited import TextTable
from graphhaar.files.tables.table import Table

_EDGES = "_a.txt"
_LINE_OF_NUMBERS = re.compile(r"^(?=.*(\d|nan))([-+.,;|\"\d \te]|nan?)+$", re.I | re.M)


def holds_tu(path: FilePath) -> bool:
    """Whether ``path`` is a folder or a zip file with a file of edges in it, at any depth."""
    is_zip = Path(path).suffix.lower() == ".zip" and zipfile.is_zipfile(path)
    return (is_zip or Path(path).is_dir()) and any(name.endswith(_EDGES) for name in _files(path))


def read_tu(
    path: FilePath, decimal: str | None, encoding: str | None
) -> tuple[Listing, np.ndarray | None]:
    """The graphs, which are undirected, and their classes or else their targets."""
    files = _Files(path, decimal, encoding)
    indicator = files.required("graph_indicator")
    owners = _places(indicator, 1, indicator.n_rows, "graph")[:, 0]
    arcs = files.required("A")
    ends = _places(arcs, 2, len(owners), "node")
    if (crosses := owners[ends[:, 0]] != owners[ends[:, 1]]).any():
        raise arcs.error("the edge joins nodes of two different graphs.", int(crosses.argmax()))

    labels = _answers(files, owners.max() + 1)
    graphs = [nx.Graph() for _ in range(owners.max() + 1)]
    places = []  # of each node within its graph
    for owner, own in zip(owners.tolist(), _attributes(files, "node", len(owners)), strict=True):
        places.append(len(graphs[owner]))
        graphs[owner].add_node(places[-1], **own)
    edges = np.array(places)[ends].tolist(), _attributes(files, "edge", len(ends))
    for owner, pair, own in zip(owners[ends[:, 0]].tolist(), *edges, strict=True):
        graphs[owner].add_edge(*pair, **own)
    return Listing(graphs, [str(number + 1) for number in range(len(graphs))]), labels


class _Files:
    """The files of one set."""

    def __init__(self, path: FilePath, decimal: str | None, encoding: str | None) -> None:
        self.path, self.names = path, _files(path)
        self.decimal, self.encoding = decimal or ".", encoding
        stems = [name.removesuffix(_EDGES) for name in self.names if name.endswith(_EDGES)]
        if len(stems) > 1:
            found = some_of([self.names[stem + _EDGES] for stem in stems])
            raise file_error(path, f"it holds {len(stems)} sets of graphs: {found}. Give one.")
        self.stem = stems[0]

    def required(self, part: str) -> Table:
        if (table := self.table(part)) is None:
            raise file_error(self.path, f"it lacks a file whose name ends in _{part}.txt.")
        return table

    def table(self, part: str, n_rows: int | None = None, items: str = "") -> Table | None:
        name = self.names.get(f"{self.stem}_{part.lower()}.txt")
        if name is None:
            return None
        place = Path(self.path, name)
        text = self._text(name)
        # The format has no header, so lines of words above the first line of numbers are a title.
        numbers = _LINE_OF_NUMBERS.search(text)
        if numbers and re.search(r"[^\W\d]", title := text[: numbers.start()]):
            warn_about(place, "the lines above the first numbers are left out as a title.")
            text = "\n" * title.count("\n") + text[numbers.start() :]
        table = TextTable(place, text, self.decimal if "attributes" in part else ".")
        table.parse(False, range(table.width) if part.endswith("labels") else ())
        if n_rows is not None and table.n_rows != n_rows:
            raise table.error(f"it has {table.n_rows} lines, but the set has {n_rows} {items}s.")
        return table

    def _text(self, name: str) -> str:
        place = Path(self.path, name)
        with reporting_damage(place), _root(self.path) as root:
            content = (root / name).read_bytes()
        with decoding(place, io.BytesIO(content), self.encoding) as text:
            return text.read()


@contextmanager
def _root(path: FilePath) -> Iterator[Any]:
    if Path(path).is_dir():
        yield Path(path)
    else:
        with zipfile.ZipFile(path) as archive:
            yield zipfile.Path(archive)


def _files(path: FilePath) -> dict[str, str]:
    """The names of the text files, by their lower case. macOS adds hidden twins of them."""
    if Path(path).is_dir():
        names = [each.relative_to(path).as_posix() for each in Path(path).rglob("*.[tT][xX][tT]")]
    else:
        with reporting_damage(path), zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    return {name.lower(): name for name in sorted(names) if PurePath(name).name[:1] != "."}


def _places(table: Table, width: int, count: int, item: str) -> np.ndarray:
    """The table's numbers of nodes or graphs, counted from 0."""
    if table.width != width:
        raise table.error(f"each line must hold {width} number(s), not {table.width}.")
    numbers = table.numbers(range(width))
    if (is_wrong := ((numbers < 1) | (numbers > count) | (numbers % 1 > 0)).any(axis=1)).any():
        cause = f"a {item}'s number must be whole, and from 1 to {count}."
        raise table.error(cause, int(is_wrong.argmax()))
    return numbers.astype(np.int64) - 1


def _answers(files: _Files, n_graphs: int) -> np.ndarray | None:
    if (table := files.table("graph_labels", n_graphs, "graph")) is not None:
        if table.width > 1:
            raise table.error(f"each line must hold one label, not {table.width}.")
        labels = labels_in_table(table, 0)
        are_whole = np.char.isdecimal(np.char.lstrip(labels, "-+")).all()
        return labels.astype(np.int64) if are_whole else labels
    if (table := files.table("graph_attributes", n_graphs, "graph")) is not None:
        targets = table.numbers(range(table.width), gaps=True)
        return targets[:, 0] if table.width == 1 else targets
    return None


def _attributes(files: _Files, item: str, count: int) -> list[dict[str, Any]]:
    """Labels become the text ``label`` (then ``label2``, ...), and attributes ``values``."""
    columns: dict[str, list] = {}
    if (table := files.table(f"{item}_labels", count, item)) is not None:
        for column in range(table.width):
            cells, codes = table.distinct(column)
            labels = np.array([plain_spelling(cell) for cell in cells], object)
            columns[f"label{column + 1}" if column else "label"] = labels[codes].tolist()
    if (table := files.table(f"{item}_attributes", count, item)) is not None:
        columns["values"] = list(map(tuple, table.numbers(range(table.width), gaps=True).tolist()))
    return [{name: cells[place] for name, cells in columns.items()} for place in range(count)]
