"""Compiled kernels on disk: never stale, and never a reason to fail.

Numba's own cache watches one source file, so it misses a callee or a constant that changed in
another, and its index can point to old code after a failed write. Here each compiled signature
is one file, under a checksum that also covers every source that the kernel can see.
"""

import hashlib
import os
import pickle
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

from graphhaar.runtime import IMPORTED_AT

_PACKAGE = Path(__file__).parents[1]
# Parsing the sources would take longer than loading the kernels.
_IMPORT = re.compile(
    r"^[ \t]*(?:from (graphhaar[\w.]*|\.[\w.]*) import (\([^)]*|.*)|import (graphhaar[\w.]*))",
    re.MULTILINE,
)
_SETTINGS_THAT_CHANGE_CODE = ("NUMBA_BOUNDSCHECK", "NUMBA_OPT")


def cache_on_disk(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Give the dispatcher of ``function`` a cache, if Numba still keeps one where we expect."""
    if hasattr(dispatcher, "_cache"):
        dispatcher._cache = _KernelCache(function, dispatcher._cache)


class _KernelCache:
    """Stands in for Numba's cache. Whatever goes wrong in here, the kernel is simply compiled.

    That covers a damaged file, a full disk, no writable folder, and a change in the private parts
    of Numba, which are all used in this file.
    """

    def __init__(self, function: Callable[..., Any], no_cache: Any) -> None:
        self._function, self._no_cache = function, no_cache

    def __getattr__(self, name: str) -> Any:
        return getattr(self._no_cache, name)

    def load_overload(self, *arguments: Any, **options: Any) -> Any:
        with suppress(Exception):
            return self._open().load_overload(*arguments, **options)
        return None

    def save_overload(self, *arguments: Any, **options: Any) -> None:
        with suppress(Exception):
            self._open().save_overload(*arguments, **options)

    def _open(self) -> Any:
        """Numba chooses the folder and serialises the code; the files are ours."""
        from numba.core.caching import FunctionCache

        source = Path(self._function.__code__.co_filename)
        numba_cache = FunctionCache(self._function)
        del numba_cache._cache_file  # raises if it was renamed, and Numba's own would stay in use
        name = f"{source.stem}.{self._function.__name__}"
        numba_cache._cache_file = _Files(Path(numba_cache.cache_path), name, _stamp(source))
        return numba_cache


class _Files:
    """A kernel's files. A cut, interleaved or outdated one fails its checksum and is a miss."""

    def __init__(self, folder: Path, name: str, stamp: bytes) -> None:
        self._folder, self._name, self._stamp = folder, name, stamp

    def load(self, key: Any) -> Any:
        content = self._path(key).read_bytes()
        checksum, payload = content[:32], content[32:]
        if checksum != self._checksum(payload):
            return None
        saved_key, code = pickle.loads(payload)
        return code if saved_key == key else None

    def save(self, key: Any, code: Any) -> None:
        from numba.core.serialize import dumps

        payload = dumps((key, code))
        self._path(key).write_bytes(self._checksum(payload) + payload)

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._stamp + payload).digest()

    def _path(self, key: Any) -> Path:
        variant = repr((key, sys.implementation.cache_tag, numba.__version__))
        digest = hashlib.sha256(variant.encode()).hexdigest()
        return self._folder / f"{self._name}.{digest[:16]}.nbc"


def _stamp(source: Path) -> bytes:
    """A digest of a module, of all that it imports from the package, and of the settings."""
    settings = [os.environ.get(name) for name in _SETTINGS_THAT_CHANGE_CODE]
    digest = hashlib.sha256(repr(settings).encode())
    paths = [source]
    for path in paths:  # grows as imports are found
        status = path.stat()
        if IMPORTED_AT < max(status.st_mtime, status.st_ctime) <= time.time():
            raise RuntimeError(f"{path} may no longer be the source of the code that runs.")
        own_digest, imported = _read(path)
        digest.update(own_digest)
        paths += [each for each in imported if each not in paths]
    return digest.digest()


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    source = path.read_bytes()
    imported = dict.fromkeys(_imported_files(source.decode(), path))
    return hashlib.sha256(source).digest(), list(imported)


def _imported_files(source: str, path: Path) -> Iterator[Path]:
    for parent, names, whole in _IMPORT.findall(source):
        name = (parent or whole).lstrip(".")
        n_dots = len(parent or whole) - len(name)
        root = path.parents[n_dots - 1] if n_dots else _PACKAGE.parent
        module = root.joinpath(*name.split("."))
        # What is imported from a package may be a module of it.
        members = re.findall(r"\w+", names) if module.is_dir() else []
        for each in (module, *map(module.joinpath, members)):
            yield from filter(Path.is_file, (each.with_suffix(".py"), each / "__init__.py"))
