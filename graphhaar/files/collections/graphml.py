"""A folder with a GraphML file for each graph, and a table that gives each file its label."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError

import networkx as nx

from graphhaar.checks.names import first_repeated, some_of
from graphhaar.files.collections.listing import Listing, parse_with_text
from graphhaar.files.columns import Column
from graphhaar.files.sources import FilePath, ending, file_error, opened, warn_about
from graphhaar.files.tables.table import Table

_TABLE_ENDINGS = ".csv", ".tsv", ".txt", ".xlsx", ".parquet"
_DECIMAL = re.compile(r"\s*[-+]?\d*\.\d+([eE][-+]?\d+)?\s*")


def graphml_files(path: FilePath) -> list[Path]:
    """One file, or those of a folder, in the order that people count: 2 before 10."""
    files = [each for each in _visible(path) if ending(each) == ".graphml"]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))


def table_beside(folder: FilePath) -> Path | None:
    """The folder's one table. Notes in a .txt file do not count beside a table of another kind."""
    tables = sorted(each for each in _visible(folder) if ending(each) in _TABLE_ENDINGS)
    tables = [each for each in tables if ending(each) != ".txt"] or tables
    if len(tables) > 1:
        names = some_of([each.name for each in tables])
        raise file_error(folder, f"it must hold one table of labels, but it has {names}.")
    return tables[0] if tables else None


def _visible(path: FilePath) -> list[Path]:
    files = Path(path).iterdir() if Path(path).is_dir() else [Path(path)]
    return [each for each in files if not each.name.startswith((".", "~$"))]  # Excel's locks too


def read_all(files: list[Path]) -> Listing:
    return Listing([_read(file) for file in files], [file.name for file in files])


def read_listed(
    files: list[Path], table: Table, asked: Sequence[Column], header: bool | None
) -> Listing:
    """The files that ``table`` names, with or without their endings, in the order of its rows."""
    by_name = {_stem(file.name).casefold(): file for file in files}
    by_name |= {name: file for file in files for name in (_stem(file.name), file.name)}

    def file_of(cell: str) -> Path | None:
        name = re.split(r"[/\\]", cell)[-1]
        return by_name.get(name) or by_name.get(_stem(name).casefold())

    n_files = [len(set(map(file_of, cells)) - {None}) for cells in zip(*table.head, strict=True)]
    column = n_files.index(max(n_files))
    if not n_files[column]:
        raise table.error(f"no column names the GraphML files, such as {files[0].name}.")
    parse_with_text(table, column, file_of(table.head[0][column]) is None, asked, header)
    names = table.text(column).tolist()
    listed = []
    for row, name in enumerate(names):
        if (file := file_of(name)) is None:
            raise table.error(f"the folder has no GraphML file {name!r}.", row, column)
        listed.append(file)
    if twice := first_repeated(file.name for file in listed):
        raise table.error(f"two rows name the file {twice!r}.", column=column)
    if unlisted := sorted(file.name for file in set(files).difference(listed)):
        warn_about(table.path, f"it has no row for {some_of(unlisted)}, which are left out.")
    return read_all(listed)._replace(table=table, column=column)


def _stem(name: str) -> str:
    return re.sub(r"(?i)\.graphml(\.\w+)?$", "", name)


def _read(path: Path) -> nx.Graph:
    with opened(path, ParseError, nx.NetworkXError, KeyError) as file:
        graph = nx.read_graphml(file)
    for kind, items in ("node", graph.nodes(data=True)), ("edge", graph.edges(data=True)):
        defaults = graph.graph.get(f"{kind}_default", {})
        for *_, own in items:
            for name, entry in (defaults | own).items():
                # OSMnx and yEd declare every attribute as text.
                is_decimal = isinstance(entry, str) and _DECIMAL.fullmatch(entry)
                own[name] = float(entry) if is_decimal else entry
    return graph
