"""`sync` against a server on loopback that has CAIDA's layout, and misbehaves on request."""

import bz2
import gzip
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import topospectra as ts
from tests.graphs import by_node
from topospectra.cli import main

ORGANISATIONS = """# format:org_id|changed|org_name|country|source
o||O|GR|
# format:aut|changed|aut_name|org_id|source
1||{}|o|
"""


class Publisher(ThreadingHTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=root))
        self.root, self.url = root, f"http://127.0.0.1:{self.server_port}"
        self.faults, self.requests, self.closing = {}, Counter(), threading.Event()

    def publish(self, date, links=20, faults=()):
        text = "".join(f"1|{node}|-1\n" for node in range(2, links + 2))
        self.put(f"as-relationships/serial-1/{date}.as-rel.txt.bz2", bz2.compress(text.encode()))
        self.faults[date] = list(faults)

    def put(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(content)


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        date = self.path.rpartition("/")[2][:8]
        self.server.requests[date] += 1
        fault = (self.server.faults.get(date) or [None]).pop(0)
        if not fault:
            return super().do_GET()
        if isinstance(fault, int):
            return self.send_error(fault)
        content = Path(self.translate_path(self.path)).read_bytes()
        self.send_response(200)
        if fault != "cut unannounced":
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:-20])
        return self.server.closing.wait(fault == "stall" and 60)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    with Publisher(tmp_path / "site") as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def sync(server, tmp_path):
    return partial(ts.sync, store=tmp_path / "store", source=server.url)


def statuses(result):
    return dict(zip(*result["steps"].select(["date", "status"]).to_pydict().values(), strict=True))


def test_retries_reports_missing_months_and_downloads_nothing_twice(server, sync, tmp_path):
    faults = {
        "20200101": [503, 503],
        "20200401": ["stall"],
        "20200501": ["cut"],
        "20200601": ["cut unannounced"],
    }
    for date, own in (faults | {"20191201": [], "20200701": [404] * 9, "20200801": []}).items():
        server.publish(date, faults=own)
    server.faults[""] = [503]
    result = sync("as-rel", from_="2020", timeout=1)
    assert list(statuses(result).values()) == [
        "done",
        "missing",
        "missing",
        "done",
        "done",
        "done",
        "missing",
        "done",
    ]
    assert "3 missing (2020-02 to 2020-03, 2020-07)" in result.summary[0]
    assert all(server.requests[date] == len(own) + 1 for date, own in faults.items())
    assert (
        ts.snapshots(tmp_path / "store", verify=True)["snapshots"]["links"].to_pylist() == [20] * 5
    )

    server.requests.clear()
    assert "done" not in statuses(sync("as-rel", from_="2020")).values()
    assert server.requests.keys() == {"", "20200701"}
    assert not list((tmp_path / "store/_downloads").iterdir())


def test_carries_on_past_a_failure_and_then_raises_it(server, sync):
    server.publish("20200101", faults=[503] * 2)
    server.publish("20200201")
    with pytest.raises(ts.DataError, match="503") as caught:
        sync("as-rel", retries=1)
    assert statuses(caught.value.result) == {"2020-01-01": "failed", "2020-02-01": "done"}
    assert statuses(sync("as-rel")) == {"2020-01-01": "done", "2020-02-01": "present"}


def test_a_small_snapshot_is_held_back_and_its_download_kept(server, sync):
    server.publish("20200101")
    server.publish("20200201", links=9)
    for _ in range(2):
        with pytest.raises(
            ts.HeldBackError, match="has 9 links, and the snapshot of 2020-01-01 has 20"
        ):
            sync("as-rel")
    assert statuses(sync("as-rel", min_size=0))["2020-02-01"] == "done"
    assert server.requests["20200201"] == 1


@pytest.mark.parametrize(
    ("date", "code"), [("2020-01-17", 0), ("2020-02-01", 0), ("2020-04-01", 4), ("soon", 2)]
)
def test_exit_codes_for_one_date(server, tmp_path, date, code):
    server.publish("20200101")
    server.publish("20200301")
    store = str(tmp_path / "store")
    assert (
        main(["sync", "as-rel", "--store", store, "--source", server.url, "--date", date]) == code
    )
    assert (tmp_path / "store/as-rel/2020-01-01").exists() == (date == "2020-01-17")


def test_a_snapshot_takes_the_nearest_table_of_names(server, sync, tmp_path):
    for date in ("20190107", "20200410"):
        server.put(
            f"as-organizations/{date}.as-org2info.txt.gz",
            gzip.compress(ORGANISATIONS.format(date).encode()),
        )
    server.publish("20190601")
    server.publish("20190901")
    sync("as-rel")
    assert statuses(sync("as-org2info", date="2020-03-01")) == {"2020-04-10": "done"}
    sync("as-org2info")
    for date, name in (("2019-06-01", "20190107"), ("2019-09-01", "20200410")):
        result = ts.degrees(f"{tmp_path}/store/as-rel@{date}")
        assert by_node(result["degrees"], "name")[1] == name
        assert f"of {name[:4]}-" in " ".join(result.summary)


def test_a_folder(write, tmp_path):
    sync = partial(ts.sync, "routers", store=tmp_path / "store", source=tmp_path / "in")
    write("a b\n", "in/2020-01-05.csv")
    write("a b\n", "in/2020-01-06/part-0.txt")
    write("b c\n", "in/2020-01-06/part-1.txt")
    write("a", "in/2020-01-07.csv.part")
    assert statuses(sync()) == {"2020-01-05": "done", "2020-01-06": "done"}
    assert ts.read(f"{tmp_path}/store/routers@latest").link_count == 2
    write("a b\na c\n", "in/2020-01-05.csv")
    with pytest.raises(ts.UsageError, match="--replace"):
        sync()
