import networkx as nx
import pytest

import topospectra as ts


@pytest.fixture(scope="session")
def karate(tmp_path_factory):
    path = tmp_path_factory.mktemp("karate") / "karate.txt"
    path.write_text("".join(f"{a + 1} {b + 1}\n" for a, b in nx.karate_club_graph().edges))
    return ts.read(path)
