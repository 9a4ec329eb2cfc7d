"""Writers that overlap, fail or are killed, on a local disk and on S3."""

import itertools
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

import topospectra as ts
from topospectra import locks
from topospectra.files import Location
from topospectra.results.output import save


@pytest.fixture(params=["disk", "s3"])
def out(request, tmp_path):
    """Its name is also a glob that matches the directory run1."""
    if request.param == "disk":
        return Location.of(tmp_path / "run[1]")
    request.getfixturevalue("s3")
    return Location.of(f"s3://bucket/{uuid.uuid4().hex}/run[1]")


def read_files(directory):
    return {
        name: directory.system.cat_file(directory.path + name) for name in directory.list_files()
    }


def test_glob_characters_are_literal(out, write):
    (out.parent / "run1/degrees.parquet").write_json("the user's")
    path = write("1 2\n")
    for in_parts in (True, True, False):
        save(result := ts.degrees(path), out, "parquet", in_parts=in_parts)
    expected = {*result.run["files"], "run.json", ".topospectra.json"}
    assert {suffix[1:] for suffix in out.list_files()} == expected
    assert (out.parent / "run1/degrees.parquet").read_json() == "the user's"


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_failed_overwrite_keeps_the_old_file(out, error):
    def write_half():
        with (out / "a.json").replacement() as temp_file, temp_file.open("wb") as file:
            file.write(b'"ne')
            raise error

    (out / "a.json").write_json("old")
    with pytest.raises(error):
        write_half()
    assert read_files(out) == {"/a.json": b'"old"\n'}


def test_interrupt_at_each_move_restores_the_directory(out, write, monkeypatch):
    ts.pagerank(write("1 2\n"), out=out.url)
    expected = read_files(out)
    result = ts.pagerank(write("1 2\n2 3\n"))
    move_to = Location.move_to

    def move_then_interrupt(source, target, **options):
        move_to(source, target, **options)
        if next(move_indices) == failing_index:
            raise KeyboardInterrupt

    monkeypatch.setattr(Location, "move_to", move_then_interrupt)
    for failing_index in itertools.count():  # noqa: B007
        move_indices = itertools.count()
        try:
            save(result, out, "parquet", in_parts=False)
            break
        except KeyboardInterrupt:
            assert read_files(out) == expected
    assert failing_index >= 3


KILL_AT_MOVE = """
import itertools, os, signal, sys
import topospectra as ts
from topospectra.files import Location

out, old, new = sys.argv[1:]
move_to = Location.move_to

def move_or_die(source, target, **options):
    if next(move_indices) == fatal_index:
        os.kill(os.getpid(), signal.SIGKILL)
    move_to(source, target, **options)

for fatal_index in itertools.count():
    ts.pagerank(old, out=out)
    assert Location.of(out).list_files().keys() == {
        "/.topospectra.json", "/pagerank.parquet", "/run.json"
    }
    if not (child := os.fork()):
        Location.move_to, move_indices = move_or_die, itertools.count()
        ts.pagerank(new, out=out)
        os._exit(0)
    if not (exit_code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])):
        break
    assert exit_code == -signal.SIGKILL
    assert (Location.of(out) / "pagerank.parquet").is_file()
assert fatal_index >= 3
"""


def test_next_run_recovers_from_a_kill_at_each_move(out, write):
    command = [sys.executable, "-c", KILL_AT_MOVE, out.url, write("1 2\n"), write("1 2\n2 3\n")]
    subprocess.run(command, check=True)


def test_concurrent_runs_all_succeed_and_are_recorded(out, write):
    path = write("1 2\n2 3\n")
    commands = [ts.degrees, ts.pagerank, ts.degrees, ts.pagerank]
    with ThreadPoolExecutor(len(commands)) as pool:
        results = list(pool.map(lambda command: command(path, out=out.url), commands))
    run = (out / "run.json").read_json()
    expected = {name for result in results for name in result.run["files"]}
    assert {name for record in [run, *run["earlier_runs"]] for name in record["files"]} == expected
    assert (out / ".topospectra.json").read_json().keys() == {*expected, "run.json"}
    assert len(out.list_files()) == len(expected) + 2


def test_one_of_concurrent_generators_wins(out):
    def try_generate(node_count):
        try:
            ts.generate("gnm", nodes=node_count, degree=4, out=(out / "parts").url)
        except ts.UsageError:
            return None
        return node_count

    with ThreadPoolExecutor(3) as pool:
        [node_count] = filter(None, pool.map(try_generate, [20, 30, 40]))
    assert ts.read((out / "parts").url).link_count == 2 * node_count


def test_lock_excludes_other_holders(out):
    def increment(_):
        with locks.acquire_lock(out):
            (out / "count").write_json((out / "count").read_json() + 1)

    (out / "count").write_json(0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment, range(8)))
    assert read_files(out) == {"/count": b"8\n"}


def test_unrenewed_lease_of_another_machine_expires(monkeypatch):
    monkeypatch.setattr(locks, "EXPIRY_SECONDS", 0.01)
    directory = Location.of(f"memory://{uuid.uuid4().hex}")
    lease = directory / ".topospectra.lock-elsewhere-1-0"
    lease.write_json(None)
    with locks.acquire_lock(directory):
        assert not lease.exists()
