import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from topospectra.kernels import cache

PACKAGE = Path(cache.__file__).parents[1]
COUNT_KEYS = """
import numpy as np
from topospectra.kernels.grouping import group_starts
for dtype in {dtypes}:
    print(group_starts(np.array([1, 1, 0], dtype), 2))
"""
COUNTS = "[0 1 3]\n"
CALLEE = """
from topospectra.kernels.jit import kernel
@kernel
def get_first(pair):
    return pair.first * {factor}
"""
CALLER = """
from topospectra.callee import get_first
from topospectra.kernels.jit import kernel
@kernel
def add_one(pair):
    return get_first(pair) + 1
"""
CALL = """
from collections import namedtuple
from topospectra.caller import add_one
Pair = namedtuple("Pair", "{fields}")
print(add_one(Pair(first=10, second=20)))
"""


def start_python(script, cache_directory, *, prefix=(), **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache_directory)} | environment
    environment.pop("XDG_CACHE_HOME", None)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [*prefix, sys.executable, "-c", script]
    return subprocess.Popen(command, env=environment, text=True, **pipes)


def run_python(script, cache_directory, **options):
    """Return the standard output and the standard error."""
    process = start_python(script, cache_directory, **options)
    stdout, stderr = process.communicate()
    assert process.returncode == 0, stderr
    return stdout, stderr


def create_script(*dtypes):
    return COUNT_KEYS.format(dtypes=dtypes)


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    """A cache that two processes warmed concurrently, each with another signature."""
    directory = tmp_path_factory.mktemp("kernels")
    processes = [start_python(create_script(dtype), directory) for dtype in ("i4", "i8")]
    assert [process.communicate()[0] for process in processes] == [COUNTS] * 2
    return directory


@pytest.fixture
def warm_cache(shared_cache, tmp_path):
    return shutil.copytree(shared_cache, tmp_path / "cache")


def test_read_only_cache_is_loaded_and_missing_signatures_compile(warm_cache):
    subprocess.run(["chmod", "-R", "a-w", warm_cache], check=True)
    # Root ignores permissions unless it drops this capability.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert run_python(create_script("i4", "i8"), warm_cache, prefix=prefix) == (COUNTS * 2, "")
    stdout, stderr = run_python(create_script("i2"), warm_cache, prefix=prefix)
    assert stdout == COUNTS
    assert "Permission denied. Set NUMBA_CACHE_DIR" in stderr


@pytest.mark.parametrize("corruption", ["truncated", "swapped"])
def test_corrupt_entries_are_recompiled_and_replaced(warm_cache, corruption):
    paths = list(warm_cache.rglob("*.bin"))
    originals = [path.read_bytes() for path in paths]
    corrupted = originals[::-1] if corruption == "swapped" else [originals[0][:100], b""]
    for path, content in zip(paths, corrupted, strict=True):
        path.write_bytes(content)
    assert run_python(create_script("i4", "i8"), warm_cache)[0] == COUNTS * 2
    assert all(len(path.read_bytes()) > 100 for path in paths)
    assert [path.read_bytes() for path in paths] != corrupted


def test_full_cache_keeps_no_partial_entry(tmp_path):
    limit_size = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    script = limit_size + create_script("i4", "i8")
    stdout, stderr = run_python(script, tmp_path, PYTHONDONTWRITEBYTECODE="1")
    assert stdout == COUNTS * 2
    assert stderr.count("Cannot save compiled kernels") == 1
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} <= {".lock"}


@pytest.mark.parametrize(
    ("statement", "environment"),
    [
        ("", {"NUMBA_CPU_NAME": "generic"}),
        ("", {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "1"}),
        ("import numba; numba.__version__ += '.post1'", {}),
    ],
)
def test_each_processor_and_compiler_has_its_own_entry(warm_cache, statement, environment):
    assert run_python(statement + create_script("i4"), warm_cache, **environment)[0] == COUNTS
    assert len(list(warm_cache.rglob("*.bin"))) == 3


def test_changed_callee_or_field_order_is_recompiled(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "topospectra")
    (package / "caller.py").write_text(CALLER)
    for factor, fields in [(1, "first second"), (30, "first second"), (30, "second first")]:
        (package / "callee.py").write_text(CALLEE.format(factor=factor))
        script = CALL.format(fields=fields)
        stdout, _ = run_python(script, tmp_path / "cache", PYTHONPATH=str(tmp_path))
        assert int(stdout) == 10 * factor + 1


def test_runs_from_a_zip_without_a_home(tmp_path):
    archive = shutil.make_archive(tmp_path / "package", "zip", PACKAGE.parent, PACKAGE.name)
    assert run_python(create_script("i8"), "", PYTHONPATH=archive, HOME=os.devnull)[0] == COUNTS


def test_kernels_read_globals_only_from_hashed_sources():
    """Numba compiles a global's value into the code, so its source must be in the cache key."""
    hashed_modules = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        for path in cache.SOURCES
    }
    for path in cache.SOURCES:
        nodes = list(ast.walk(ast.parse(path.read_text())))
        unhashed_names = {
            alias.asname or alias.name
            for node in nodes
            if isinstance(node, ast.ImportFrom) and node.module.startswith("topospectra")
            for alias in node.names
            if not hashed_modules & {node.module, f"{node.module}.{alias.name}"}
        }
        kernel_names = {
            child.id
            for node in nodes
            if isinstance(node, ast.FunctionDef)
            and {"kernel", "inlined"} & set(map(ast.unparse, node.decorator_list))
            for statement in node.body
            for child in ast.walk(statement)
            if isinstance(child, ast.Name)
        }
        assert not kernel_names & unhashed_names, path
