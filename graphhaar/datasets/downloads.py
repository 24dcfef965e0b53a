"""Where data files are kept, and how they get there."""

import gzip
import os
import sys
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

TIMEOUT_SECONDS = 30.0


def data_folders() -> list[Path]:
    """``GRAPHHAAR_DATA`` if it is set, then the user's cache. Downloads go to the first."""
    import pooch

    chosen = os.environ.get("GRAPHHAAR_DATA")
    return ([Path(chosen).expanduser()] if chosen else []) + [pooch.os_cache("graphhaar")]


def find(dataset: str, *names: str) -> Path | None:
    """Return the first file of a data set that exists under any of ``names``."""
    paths = (folder / dataset / name for folder in data_folders() for name in names)
    return next((path for path in paths if path.is_file()), None)


def download(dataset: str, name: str, sha256: str, mirrors: Sequence[str]) -> Path:
    """Fetch a file from the first mirror whose copy has the right hash; keep nothing else."""
    import pooch

    folder = data_folders()[0] / dataset
    downloader = pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty(), chunk_size=1 << 16, timeout=TIMEOUT_SECONDS
    )
    failures = []
    for mirror in mirrors:
        try:
            pooch.retrieve(mirror + name, f"sha256:{sha256}", name, folder, downloader=downloader)
        except OSError as error:  # every error of requests is one
            failures.append(f"{mirror + name} ({error})")
        except ValueError:
            failures.append(f"{mirror + name} (the file that came has the wrong SHA-256 hash)")
        else:
            return folder / name
    raise OSError(
        f"Could not download {name} from {' or from '.join(failures)}. "
        f"Get the file another way and put it in {folder}."
    )


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    """Turn a failure to decode ``path`` into an error that names it and the way out."""
    try:
        yield
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError) as error:
        raise ValueError(
            f"{path} is cut or damaged: {error}. Delete it to have it downloaded again."
        ) from None
