import json
import shutil
import subprocess
from pathlib import Path

import duckdb
import pytest

import topospectra as ts
from scripts import cluster
from topospectra.cli import main
from topospectra.commands.pipeline_settings import checked_pipeline, read_sections
from topospectra.files import Location

ROOT = Path(__file__).parents[2]
SETTINGS = """
store = "store"
results = "results"

[datasets.sample]
source = "incoming"

[analyses.degrees]

[analyses.core-load]
command = "stress"
core = 2

[trend]
nodes = [1, 2]
"""


@pytest.fixture
def pipeline(write, tmp_path):
    for month in (1, 2):
        ts.generate("internet", nodes=100 * month, out=tmp_path / f"incoming/20200{month}01.txt")
    return write(SETTINGS, "pipeline.toml")


def done(result):
    return [
        (row["date"], row["task"])
        for row in result["steps"].to_pylist()
        if row["status"] != "present"
    ]


def stamps(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "_status" not in path.name)
    return {path: path.stat().st_mtime_ns for path in files}


def status(folder, name="_status.json"):
    return json.loads((folder / "results" / name).read_text())


def nodes_by_date(folder):
    query = f"""
        SELECT CAST(date AS TEXT), count(*) FROM '{folder}/results/degrees/degrees/**/*.parquet'
        WHERE dataset = 'sample' GROUP BY ALL
    """
    return dict(duckdb.sql(query).fetchall())


def test_each_run_does_only_what_is_lacking(pipeline, tmp_path):
    assert len(done(ts.run(pipeline, date="2020-02-01"))) == 5
    assert status(tmp_path, "_status-2020-02-01.json")["state"] == "succeeded"
    tasks = ["sync", "degrees", "core-load", "vitals"]
    assert done(ts.run(pipeline)) == [*(("2020-01-01", task) for task in tasks), ("", "trend")]
    assert nodes_by_date(tmp_path) == {"2020-01-01": 100, "2020-02-01": 200}

    before = stamps(tmp_path)
    assert done(ts.run(pipeline)) == []
    assert stamps(tmp_path) == before

    pipeline.write_text(SETTINGS.replace("core = 2", "core = 3"))
    assert {task for _, task in done(ts.run(pipeline))} == {"core-load"}
    ts.ingest(
        tmp_path / "incoming/20200201.txt",
        store=tmp_path / "store",
        dataset="sample",
        date="2020-01-01",
        replace=True,
    )
    assert len(done(ts.run(pipeline))) == 4
    assert nodes_by_date(tmp_path) == {"2020-01-01": 200, "2020-02-01": 200}


def test_a_bad_snapshot_does_not_stop_the_others(pipeline, write, tmp_path):
    write("1|2|-1\n1|x|y\n", "incoming/20191201.txt")
    assert main(["run", str(pipeline)]) == 3
    assert status(tmp_path).items() >= {"state": "failed", "exit_code": 3}.items()
    assert "20191201.txt, line 2" in status(tmp_path)["error"]
    assert len(nodes_by_date(tmp_path)) == 2
    assert main(["run", str(pipeline), "--date", "2020-03-01"]) == 4


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "core = 2",
            "cor = 2",
            r"\[analyses.core-load\]: unknown setting 'cor'; did you mean 'core'",
        ),
        ("core = 2", 'core = "two"', "core = 'two'"),
        ("core = 2", "samples = 0", "--samples must be at least 1"),
        ("core = 2", 'keep = "absent.txt"', "there is no .*absent.txt"),
        ("core = 2", 'datasets = ["other"]', r"no \[datasets.other\]"),
        ('"stress"', '"stres"', "did you mean 'stress'"),
        ("[trend]", "[trends]", "did you mean 'trend'"),
        ("[trend]", '[running]\nmemory = "lots"\n[trend]', "--memory"),
        ('source = "incoming"', 'from = "2020-13"', "not a date"),
        ('source = "incoming"', "", "'sample' is not one of as-rel"),
        ('store = "store"', "", "store is missing"),
    ],
)
def test_settings_are_checked_before_any_work(pipeline, tmp_path, old, new, cause):
    pipeline.write_text(SETTINGS.replace(old, new))
    with pytest.raises(ts.UsageError, match=cause):
        ts.run(pipeline)
    assert not (tmp_path / "store").exists()
    assert status(tmp_path)["exit_code"] == 2


def test_the_example_is_valid():
    file = Location.of(ROOT / "conf/pipeline.toml")
    assert checked_pipeline(read_sections(file), file, {}).trend


def test_nine_snapshots_from_an_empty_store_to_a_figure(data, write, tmp_path):
    ignored = shutil.ignore_patterns("2022*")
    shutil.copytree(data / "caida", tmp_path / "incoming", ignore=ignored)
    settings = SETTINGS.split("[analyses")[0].replace("sample", "as-rel") + "[trend]\nnodes = [701]"
    pipeline = write(settings, "pipeline.toml")
    ts.run(pipeline)
    trend = duckdb.read_parquet(f"{tmp_path}/results/trends/as-rel/trend.parquet").to_arrow_table()
    assert trend["nodes"].to_pylist() == [
        3233,
        3348,
        6518,
        12_581,
        18_962,
        33_486,
        46_172,
        74_859,
        78_638,
    ]
    assert trend["eigenvalue_exponent"][3].as_py() == pytest.approx(-0.5174, abs=5e-5)
    assert trend["core_nodes"][3].as_py() == 2609
    assert (tmp_path / "results/trends/as-rel/trend.svg").exists()
    before = stamps(tmp_path)
    assert set(ts.run(pipeline)["steps"]["status"].to_pylist()) == {"present", "missing"}
    assert stamps(tmp_path) == before


@pytest.mark.spark
def test_under_spark_submit(pipeline, tmp_path):
    pipeline.write_text(SETTINGS.split("[trend]")[0].replace("core = 2", ""))
    options = ["--date", "2020-01-01", "--placement", "partitioned"]
    command = cluster.submission("local[2]", ROOT / "jobs/run.py", pipeline, *options)
    subprocess.run(command, env=cluster.environment(), check=True)
    assert nodes_by_date(tmp_path) == {"2020-01-01": 100}
    [run] = (tmp_path / "results/core-load/_runs").rglob("run.json")
    assert json.loads(run.read_text())["engine"]["name"] == "spark"
    loads = duckdb.sql(
        f"SELECT sum(stress) FROM '{tmp_path}/results/core-load/stress/**/*.parquet'"
    )
    wanted = ts.stress(tmp_path / "incoming/20200101.txt")["routes"]["hops"][0].as_py()
    assert loads.fetchall()[0][0] == pytest.approx(wanted)
