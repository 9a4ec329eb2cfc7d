import itertools
import json
import os
from pathlib import Path

import pytest

import topospectra as ts
from scripts import cluster

MASTER = "local-cluster[2,1,1024]"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("spark"):
            item.add_marker(pytest.mark.xdist_group("spark"))


@pytest.fixture(scope="session")
def data():
    """The folder of real graphs. Once it is named, a missing file fails the test."""
    if not os.environ.get("TOPOSPECTRA_DATA"):
        pytest.skip("set TOPOSPECTRA_DATA to run the tests on real graphs")
    return Path(os.environ["TOPOSPECTRA_DATA"]).resolve()


@pytest.fixture(scope="session")
def expected(data):
    return json.loads((data.parent / "expected.json").read_text())


@pytest.fixture(scope="session")
def spark():
    """A session with GraphFrames, whose executors are separate processes on loopback."""
    from pyspark.sql import SparkSession

    from topospectra.engine.spark.graphframes import jar_package

    os.environ |= cluster.environment()
    settings = {
        "spark.jars.packages": jar_package(),
        "spark.python.unix.domain.socket.enabled": "true",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    session = SparkSession.builder.master(MASTER).config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def standalone(tmp_path_factory):
    """A real master with two workers. Gives its URL and its folder."""
    folder = tmp_path_factory.mktemp("standalone") / "cluster"
    with cluster.running(folder) as master:
        yield master, folder


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "sample.txt"
    ts.generate("internet", nodes=1500, out=path)
    return path


@pytest.fixture(params=["local", pytest.param("spark", marks=pytest.mark.spark)])
def running(request):
    """The running options of each engine in turn."""
    if request.param == "spark":
        request.getfixturevalue("spark")
    return {"engine": request.param}


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a new file."""
    numbers = itertools.count()

    def write(content, name=None):
        path = tmp_path / (name or f"graph-{next(numbers)}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write, running):
    """Read rows, or a sketch such as "1-2 2-3:0.5" or "1>2", on each engine, in two blocks."""
    graphs = []

    def read(rows, **options):
        if isinstance(rows, str):
            options.setdefault("directed", ">" in rows)
            rows = [link.replace(">", "-").replace(":", "-").split("-") for link in rows.split()]
        text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
        graphs.append(ts.read(write(text), **{"partitions": 2} | running | options))
        return graphs[-1]

    yield read
    for graph in graphs:
        graph.close()
