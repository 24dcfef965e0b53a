"""Compiling and caching, seen from new processes that import a small copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numba
import pytest

import graphhaar
from graphhaar.runtime.kernel import kernel

HEADER = "from graphhaar.runtime.kernel import kernel\n"
CALL = "from graphhaar.caller import outer; print(outer(), sum(outer.stats.cache_hits.values()))"
FULL_DISK = """
import pathlib
def write_half(path, content):
    with open(path, "wb") as file:
        file.write(content[: len(content) // 2])
    raise OSError(28, "No space left on device")
pathlib.Path.write_bytes = write_half
"""


def double(value):
    return 2 * value


def run(code, folder, **environment):
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    result = subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=folder,
        env=inherited | environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def write_constant(package, value):
    (package / "constants.py").write_text(f"VALUE = {value}\n")


@pytest.fixture
def package(tmp_path):
    """The kernel ``outer`` calls one in another file, which returns a constant from a third."""
    package, runtime = tmp_path / "graphhaar", Path(graphhaar.__file__).parent / "runtime"
    shutil.copytree(runtime, package / "runtime", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").write_text("from graphhaar import runtime\n")
    (package / "caller.py").write_text(
        f"{HEADER}from graphhaar.callee import inner\n@kernel\ndef outer():\n    return inner()\n"
    )
    (package / "callee.py").write_text(
        f"{HEADER}from . import (\n    constants,\n)\n"
        "@kernel\ndef inner():\n    return constants.VALUE\n"
    )
    write_constant(package, 1)
    return package


def test_the_cache_is_used_until_something_that_the_kernel_imports_changes(package):
    assert run(CALL, package.parent) == ["1", "0"]
    (package / "unrelated.py").write_text(f"{HEADER}@kernel\ndef other():\n    return 0\n")
    assert run(CALL, package.parent) == ["1", "1"]
    write_constant(package, 2)
    assert run(FULL_DISK + CALL, package.parent) == ["2", "0"]
    assert run(CALL, package.parent) == ["2", "0"]


def test_code_that_was_edited_while_loaded_is_not_cached(package):
    edit = "import graphhaar.constants, time; time.sleep(0.05)\n"
    edit += "with open('graphhaar/constants.py', 'w') as file: file.write('VALUE = 2')\n"
    assert run(edit + CALL, package.parent) == ["1", "0"]
    assert run(CALL, package.parent) == ["2", "0"]


def test_damaged_files_are_compiled_again_and_replaced(tmp_path):
    folder = tmp_path / "kernels"

    def new_kernel():
        with mock.patch.object(numba.config, "CACHE_DIR", str(folder)):
            fresh = kernel(double)
            return fresh(21), sum(fresh.stats.cache_hits.values())

    assert new_kernel() == (42, 0)
    (file,) = folder.rglob("*.nbc")
    whole = file.read_bytes()
    for damaged in (b"", whole[:-100], whole[:900] + bytes(50) + whole[950:]):
        file.write_bytes(damaged)
        assert [new_kernel(), new_kernel()] == [(42, 0), (42, 1)]


def test_a_change_in_numbas_private_parts_only_costs_the_cache(monkeypatch):
    monkeypatch.delattr("numba.core.caching.FunctionCache")
    assert kernel(double)(21) == 42


def test_a_disabled_compiler_is_named(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    with pytest.raises(RuntimeError, match="NUMBA_DISABLE_JIT"):
        kernel(double)(21)


def test_works_where_no_folder_is_writable(package):
    blocker = package / "__pycache__"
    blocker.touch()  # a file in the folder's place stops even root
    homes = {"HOME": str(blocker), "XDG_CACHE_HOME": str(blocker)}
    assert run(CALL, package.parent, **homes) == ["1", "0"]


def test_importing_loads_no_dependency_and_compiles_nothing():
    code = """
import gc, sys, graphhaar
print(sorted({"numpy", "numba", "sklearn", "networkx"} & set(sys.modules)))
for name in graphhaar.__all__:
    getattr(graphhaar, name)
from numba.core.dispatcher import Dispatcher
kernels = [each for each in gc.get_objects() if issubclass(type(each), Dispatcher)]
print(len(kernels) > 10, any(each.signatures for each in kernels))
"""
    assert run(code, Path(graphhaar.__file__).parents[1]) == ["[]", "True", "False"]
