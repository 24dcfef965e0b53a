"""From a path to bytes or text, and how every reader says what is wrong."""

import io
import json
import lzma
import os
import sys
import tarfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

FilePath = str | os.PathLike[str]

STANDARD_INPUT = "-"


def file_error(path: FilePath, cause: object, *place: str) -> ValueError:
    """The one-line error of every reader: ``file, place: cause``."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    return ValueError(" ".join(f"{', '.join([name, *place])}: {cause}".splitlines()))


@contextmanager
def blaming(path: FilePath) -> Iterator[None]:
    """Put the file's name before the errors of code that does not know it."""
    try:
        yield
    except ValueError as error:
        raise file_error(path, error) from error


def warn_about(path: FilePath, message: str, *place: str) -> None:
    warnings.warn(str(file_error(path, message, *place)), stacklevel=3)


def is_packed(path: FilePath) -> bool:
    return Path(path).suffix.lower() in (".gz", ".bz2", ".xz", ".zip", ".zst", ".tar")


def ending(path: FilePath) -> str:
    """The ending that gives the format, in lower case: ``.csv`` for ``table.CSV.gz``."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if is_packed(path) else name.suffix


@contextmanager
def opened(path: FilePath, *damage: type[Exception]) -> Iterator[io.BytesIO]:
    """The unpacked content. In the block, ``damage`` is what a library raises about a bad file."""
    with reporting_damage(path, *damage):
        yield io.BytesIO(sys.stdin.buffer.read() if path == STANDARD_INPUT else _unpack(Path(path)))


@contextmanager
def reporting_damage(path: FilePath, *damage: type[Exception]) -> Iterator[None]:
    """Turn what reading or unpacking raises in the block into an error about the file."""
    damage += OSError, ValueError, EOFError, zlib.error, lzma.LZMAError
    damage += zipfile.BadZipFile, tarfile.TarError
    try:
        yield
    except (ImportError, RuntimeError) as error:  # a password, or a method that Python lacks
        raise file_error(path, f"unpack it first, as this cannot be done here: {error}") from None
    except damage as error:
        cause = "it holds no NumPy arrays of numbers or text" if "pickle" in str(error) else error
        unreadable = f"the file is cut, damaged or of another kind: {cause}"
        raise file_error(path, f"{getattr(error, 'strerror', None) or unreadable}.") from None


def _unpack(path: Path) -> bytes:
    from pandas.io.common import get_handle

    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            # Archivers add entries for folders, and macOS adds hidden files.
            names = [name for name in archive.namelist() if name.split("/")[-1][:1] not in "."]
            if len(names) != 1:
                raise RuntimeError(f"it holds {len(names)} files.")
            return archive.read(names[0])
    # Absolute, or pandas would download a path that looks like a URL.
    with get_handle(path.absolute(), "rb", compression="infer", is_text=False) as handles:
        return handles.handle.read()


@contextmanager
def decoding(path: FilePath, file: Any, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """The text of a binary file: UTF-8, unless ``encoding`` or a byte-order mark says otherwise."""
    file = io.BufferedReader(file)
    try:
        with io.TextIOWrapper(file, encoding or json.detect_encoding(file.peek())) as text:
            yield text
    except (UnicodeError, LookupError) as error:
        raise file_error(
            path,
            f"this is no text in the expected encoding ({error}). Save it as CSV in UTF-8, or "
            "set --encoding: in western Europe and America, Excel writes cp1252.",
        ) from None


def read_text(path: FilePath, encoding: str | None = None) -> str:
    with opened(path) as file:
        content = file.getvalue()
    with decoding(path, io.BytesIO(content), encoding) as text:
        return text.read()


def require_extra(path: FilePath, module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise file_error(path, f"this format needs {module}: pip install 'graphhaar[{extra}]'.")
