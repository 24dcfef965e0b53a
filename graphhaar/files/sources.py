"""From a path to bytes or text, and how every reader says what is wrong."""

import io
import lzma
import math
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

FilePath = str | os.PathLike[str]

STANDARD_INPUT = "-"

_PACKINGS = (".gz", ".bz2", ".xz", ".zip")
# In order of preference. A few accents among numbers cannot tell the legacy code pages apart, so
# only the commonest is offered.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_OTHER_FORMATS = {  # by their first bytes or their ending
    "an old or encrypted Excel workbook": (b"\xd0\xcf\x11\xe0", ".xls"),
    "an OpenDocument spreadsheet": (".ods",),
    "an HDF5 file": (b"\x89HDF", ".h5", ".hdf5"),
    "a NetCDF file": (b"CDF\x01", b"CDF\x02", ".nc"),
    "a Feather file": (b"ARROW1", ".feather"),
    "an SQLite database": (b"SQLite format",),
    "a pickle": (b"\x80\x04", b"\x80\x05", ".pkl", ".pickle"),
    "an R data file": (".rds", ".rdata", ".rda"),
    "an SPSS, Stata or SAS file": (".sav", ".dta", ".sas7bdat"),
    "an EEG recording for MNE": (".edf", ".bdf", ".fif", ".vhdr", ".set"),
    "a NIfTI image": (".nii",),
    "a picture": (b"\x89PNG", b"\xff\xd8\xff"),
    "a PDF document": (b"%PDF",),
    "JSON": (".json", ".jsonl", ".geojson"),
    "ARFF": (".arff",),
    "a GML, GEXF, Pajek or DOT graph": (".gml", ".gexf", ".net", ".dot", ".gv"),
    "gzip without the ending .gz": (b"\x1f\x8b",),
    "a zip archive without the ending .zip, .xlsx or .npz": (b"PK\x03\x04",),
    "Parquet without the ending .parquet": (b"PAR1",),
    "a NumPy array without the ending .npy": (b"\x93NUMPY",),
    "a MATLAB file without the ending .mat": (b"MATLAB 5.0 MAT",),
    "Matrix Market without the ending .mtx": (b"%%MatrixMarket",),
}
_DAMAGE = (ValueError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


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
        raise file_error(path, error) from None


def warn_about(path: FilePath, message: str, *place: str) -> None:
    warnings.warn(str(file_error(path, message, *place)), stacklevel=3)


def is_packed(path: FilePath) -> bool:
    return Path(path).suffix.lower() in _PACKINGS


def ending(path: FilePath) -> str:
    """The ending that gives the format, in lower case: ``.csv`` for ``table.CSV.gz``."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if is_packed(path) else name.suffix


@contextmanager
def opened(path: FilePath, *damage: type[Exception]) -> Iterator[io.BytesIO]:
    """The unpacked content. In the block, ``damage`` is what a library raises about a bad file."""
    from pandas.io.common import get_handle

    # Absolute, or pandas would download a path that looks like a URL.
    source = sys.stdin.buffer if path == STANDARD_INPUT else Path(path).absolute()
    failures: tuple[type[Exception], ...] = (OSError, *_DAMAGE, *damage)
    try:
        with get_handle(source, "rb", compression="infer", is_text=False) as handles:
            content = handles.handle.read()
        yield io.BytesIO(content)
    except failures as error:
        cause = "it holds no NumPy arrays of numbers or text" if "pickle" in str(error) else error
        unreadable = f"the file is cut, damaged or of another kind: {cause}"
        raise file_error(path, f"{getattr(error, 'strerror', None) or unreadable}.") from None


def read_text(path: FilePath) -> str:
    with opened(path) as file:
        content = file.getvalue()
    return as_text(path, content)


def as_text(path: FilePath, content: bytes) -> str:
    from charset_normalizer import from_bytes

    for name, signs in _OTHER_FORMATS.items():
        if any(content.startswith(s) if isinstance(s, bytes) else ending(path) == s for s in signs):
            raise file_error(path, f"this is {name}, which is not read. Save it as CSV or .npz.")
    fitting = from_bytes(
        content, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    if not fitting:
        raise file_error(path, "this is no text in UTF-8, UTF-16 or Windows-1252.")
    return str(min(fitting, key=lambda text: _ENCODINGS.index(text.encoding)))


def require_extra(path: FilePath, module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise file_error(path, f"this format needs {module}: pip install 'graphhaar[{extra}]'.")
