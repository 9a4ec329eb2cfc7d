import igraph
import numpy as np
import pytest

from topospectra.models.registry import configured


@pytest.fixture
def draw():
    """Give a model's graph to igraph, with nodes from 0 and repeats as the model leaves them."""

    def draw(name, seed=0, degree=None, **parameters):
        model = configured(name, parameters, degree=degree)
        table = model.block(seed, 0)
        graph = igraph.Graph(np.column_stack(table.columns[:2]) - 1, directed=model.directed)
        if "length" in table.column_names:
            graph.es["length"] = table["length"].to_pylist()
        graph["model"] = model
        graph.delete_edges(np.flatnonzero(graph.is_loop()))
        return graph

    return draw
