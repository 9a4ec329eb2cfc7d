import numpy as np
import pyarrow.compute as pc
import pytest
from scipy import stats

import topospectra as ts

OPTIONS = {"models": ["gnm", "barabasi-albert"], "seeds": 3, "k": 4, "seed": 1}


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    path = tmp_path_factory.mktemp("grown") / "grown.txt"
    ts.generate("barabasi-albert", nodes=600, degree=6, seed=99, out=path)
    return path


def test_the_true_model_ranks_first_by_the_stated_distances(grown, tmp_path):
    result = ts.compare(grown, **OPTIONS)
    ranking = result["ranking"].filter(pc.field("part") == "whole").to_pylist()
    assert [row["graph"] for row in ranking] == ["barabasi-albert", "gnm"]
    real, distances, largest = ts.degrees(grown)["degrees"]["degree"], [], []
    for seed in (1, 2, 3):
        ts.generate("gnm", like=grown, seed=seed, out=tmp_path / f"{seed}.txt")
        own = ts.degrees(tmp_path / f"{seed}.txt")["degrees"]["degree"].to_numpy()
        distances.append(stats.ks_2samp(real, own).statistic)
        largest.append(own.max())
    assert ranking[1]["degrees"] == pytest.approx(np.mean(distances))
    rows = {(row["part"], row["graph"], row["name"]): row for row in result["summary"].to_pylist()}
    spread = rows["whole", "gnm", "max_degree"]
    assert (spread["mean"], spread["sd"]) == pytest.approx(
        (np.mean(largest), np.std(largest, ddof=1))
    )


def test_traffic_and_cliques_on_request(grown):
    result = ts.compare(
        grown, models="caveman", seeds=1, k=2, traffic=True, clique=True, cores="none"
    )
    caves = result["graphs"].to_pylist()[1]
    assert caves["clique"] == 6  # seven to a cave, less one end of the link that is moved
    assert caves["intracluster_stress"] < 1 < caves["intercluster_stress"]


@pytest.mark.spark
def test_spark_equals_local(grown, spark):
    ours, local = (ts.compare(grown, engine=name, **OPTIONS) for name in ("spark", "local"))
    for row, expected in zip(*(own["ranking"].to_pylist() for own in (ours, local)), strict=True):
        assert row == pytest.approx(expected, abs=1e-6)
