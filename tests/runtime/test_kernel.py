"""Compiling and caching, seen from new processes that import a small copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import graphhaar

HEADER = "from graphhaar.runtime.kernel import kernel\n"
CALL = "from graphhaar.caller import outer; print(outer(), sum(outer.stats.cache_hits.values()))"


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


def write_callee(package, value):
    (package / "callee.py").write_text(f"{HEADER}@kernel\ndef inner():\n    return {value}\n")


@pytest.fixture
def package(tmp_path):
    package, runtime = tmp_path / "graphhaar", Path(graphhaar.__file__).parent / "runtime"
    shutil.copytree(runtime, package / "runtime", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(
        f"{HEADER}from graphhaar.callee import inner\n@kernel\ndef outer():\n    return inner()\n"
    )
    write_callee(package, 1)
    return package


def test_the_cache_is_used_until_a_callee_in_another_file_changes(package):
    assert run(CALL, package.parent) == ["1", "0"]
    assert run(CALL, package.parent) == ["1", "1"]
    write_callee(package, 2)
    assert run(CALL, package.parent) == ["2", "0"]


def test_works_where_no_folder_is_writable(package):
    blocker = package / "__pycache__"
    blocker.touch()  # a file in the folder's place stops even root
    homes = {"HOME": str(blocker), "XDG_CACHE_HOME": str(blocker)}
    assert [run(CALL, package.parent, **homes) for _ in range(2)] == [["1", "0"]] * 2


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
