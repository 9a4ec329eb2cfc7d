"""Ingests that are killed, race one another or run out of room, on a local disk and on S3."""

import re
import shutil
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

import topospectra as ts
from tests.graphs import links_of
from topospectra.files import Location

OLD, NEW = [(1, 2), (2, 3)], [(1, 2), (1, 3), (3, 4)]
WHERE = {"dataset": "d", "date": "2025-09-01"}

# For each step in turn, a child ingests into a store of its own and is killed before that step.
KILLER = """
import itertools, os, signal, sys
import topospectra as ts
import s3fs.core

root, source, *older = sys.argv[1:]
where = {"dataset": "d", "date": "2025-09-01", "partitions": 2, "threads": 1}
ts.ingest(source, store="memory://warm", **where)

def ingest(store, steps_left):
    def step():
        nonlocal steps_left
        if not (steps_left := steps_left - 1):
            os.kill(os.getpid(), signal.SIGKILL)

    def on_disk(event, arguments):
        creates = event == "open" and arguments[2] & os.O_CREAT
        if (creates or event in ("os.link", "os.rename", "os.remove")) and store in str(arguments):
            step()

    def on_s3(method, call=s3fs.core._error_wrapper, **keywords):
        if method.__name__.startswith(("put", "delete", "create", "upload", "complete")):
            step()
        return call(method, **keywords)

    for path in older:
        ts.ingest(path, store=store, **where)
    sys.addaudithook(on_disk)
    s3fs.core._error_wrapper = on_s3
    ts.ingest(source, store=store, replace=True, **where)

for steps in itertools.count(1):
    if not (child := os.fork()):
        ingest(f"{root}/{steps}", steps)
        os._exit(0)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code != -signal.SIGKILL:
        print(steps - 1)
        sys.exit(code)
"""


@pytest.fixture(params=["disk", "s3"])
def root(request, tmp_path):
    if request.param == "disk":
        return str(tmp_path / "stores")
    request.getfixturevalue("s3")
    return f"s3://bucket/{uuid.uuid4().hex}"


def as_text(links):
    return "".join(f"{a} {b}\n" for a, b in links)


def stored_links(store):
    """Verify the store, and return its snapshot's links, or None if it has none."""
    if Location.of(store).exists() and len(ts.snapshots(store, verify=True)["snapshots"]):
        return links_of(ts.read(f"{store}/d@latest"))
    return None


def data_folders(store):
    folder = Location.of(store)
    return set(re.findall(r"/data-[\w-]+", " ".join(folder.system.find(folder.path))))


@pytest.mark.parametrize("before", [None, OLD])
def test_a_kill_at_every_step(root, write, before):
    sources = [write(as_text(links)) for links in (NEW, before) if links]
    killer = subprocess.run(
        [sys.executable, "-c", KILLER, root, *sources], stdout=subprocess.PIPE, check=True
    )
    assert int(killer.stdout) >= 4
    for step in range(1, int(killer.stdout) + 1):
        store = f"{root}/{step}"
        assert stored_links(store) in (before, NEW)
        ts.ingest(sources[0], store=store, replace=bool(before), **WHERE)
        assert stored_links(store) == NEW
        assert len(data_folders(store)) == len(sources)


def test_of_racing_ingests_one_wins(root, write):
    def ingest(node):
        try:
            ts.ingest(write(f"0 {node}\n", f"{node}.txt"), store=root, **WHERE)
        except ts.UsageError:
            return None
        return node

    with ThreadPoolExecutor(6) as pool:
        [winner] = filter(None, pool.map(ingest, range(1, 7)))
    assert stored_links(root) == [(0, winner)]
    assert len(data_folders(root)) == 1


def test_readers_see_a_whole_snapshot_while_replacements_race(root, write):
    versions = [[(0, node), (node, node + 1), (node, node + 2)] for node in range(1, 6)]
    first, *others = (write(as_text(links)) for links in versions)
    ts.ingest(first, store=root, **WHERE)
    with ThreadPoolExecutor(4) as pool:
        ingests = [
            pool.submit(ts.ingest, path, store=root, replace=True, partitions=2, **WHERE)
            for path in others
        ]
        while not all(ingest.done() for ingest in ingests):
            assert stored_links(root) in versions
    assert all(ingest.result().run["changed"] for ingest in ingests)
    assert stored_links(root) in versions[1:]
    assert len(data_folders(root)) == len(versions)


# Room is given a page at a time, so that the disk fills at each file in turn.
FILLER = """
import errno, itertools, os, resource, sys
import topospectra as ts

disk, is_small, old, new = sys.argv[1:]
where = {"store": f"{disk}/store", "dataset": "d", "date": "2025-09-01", "partitions": 2}
ts.ingest(old, **where)
free = os.statvfs(disk).f_bavail * os.statvfs(disk).f_frsize
for room in itertools.count(0, 4096):
    if is_small:
        with open(f"{disk}/filler", "wb") as filler:
            filler.write(bytes(free - room))
    else:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        ts.ingest(new, replace=True, **where)
        break
    except OSError as error:
        assert error.errno in (errno.ENOSPC, errno.EFBIG)
        assert ts.snapshots(where["store"], verify=True)["snapshots"]["links"].to_pylist() == [2]
        assert len(os.listdir(f"{disk}/store/d/2025-09-01")) == 2
print(room, ts.snapshots(where["store"], verify=True)["snapshots"]["links"][0])
"""


def test_a_full_disk(write, tmp_path):
    """Where no small file system can be mounted, a cap on file size stands in for one."""
    (disk := tmp_path / "disk").mkdir()
    mounting = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m tmpfs "$0" && "$@"', disk]
    can_mount = shutil.which("unshare") and not subprocess.run([*mounting, "true"]).returncode
    sources = [write(as_text(OLD)), write(as_text((n, n * n) for n in range(2, 3002)))]
    command = [sys.executable, "-c", FILLER, disk, "yes" if can_mount else "", *sources]
    filler = subprocess.run(
        (mounting if can_mount else []) + command, stdout=subprocess.PIPE, check=True
    )
    room, links = map(int, filler.stdout.split())
    assert room > 3 * 4096
    assert links == 3000
