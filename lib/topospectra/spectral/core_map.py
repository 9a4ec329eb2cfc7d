"""A drawing of the core by its second and third normalized eigenvectors (Koren, 2005)."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from scipy import linalg, sparse

from topospectra.engine import Ref
from topospectra.graph.arcs import degrees_of
from topospectra.graph.components import in_largest
from topospectra.graph.graph import Graph
from topospectra.kernels.blas import one_blas_thread
from topospectra.kernels.jit import Integers
from topospectra.results.findings import Findings, falling_order
from topospectra.spectral.pairs import fix_sign_and_length

CORE_NODES = 400


def compute_map(graph: Graph) -> Findings:
    """The core is the largest component among the nodes of highest degree. Weights are ignored."""
    degrees = degrees_of(graph)
    nodes = np.sort(falling_order(degrees.astype(float))[:CORE_NODES])
    positions = np.full(graph.node_count, -1, np.int16)
    positions[nodes] = np.arange(len(nodes))
    shares = graph.engine.share_out(graph.blocks)
    matrix = np.any(list(graph.engine.map(partial(_among, positions), shares)), axis=0)
    matrix = (matrix | matrix.T).astype(float)
    inside = in_largest(sparse.csgraph.connected_components(matrix)[1])
    matrix, nodes = matrix[np.ix_(inside, inside)], nodes[inside]
    if len(nodes) < 3:
        return Findings({}, {}, [])
    scales = matrix.sum(axis=1) ** -0.5
    with one_blas_thread():
        wanted = (len(nodes) - 3, len(nodes) - 2)
        vectors = linalg.eigh(matrix * np.outer(scales, scales), subset_by_index=wanted)[1]
    y, x = vectors.T * scales
    for vector in (x, y):
        fix_sign_and_length(vector)
    ids, (src, dst) = graph.ids.take(nodes), np.nonzero(np.triu(matrix))
    tables = {
        "map": pa.table({"node": ids, "x": x, "y": y, "degree": degrees[nodes]}),
        "map_links": pa.table({"src": ids.take(src), "dst": ids.take(dst)}),
    }
    return Findings(tables, {}, [])


def _among(positions: Integers, blocks: Sequence[Ref]) -> np.ndarray:
    matrix = np.zeros((positions.max() + 1,) * 2, bool)
    for block in blocks:
        src, dst = (positions.take(block.get()[end]) for end in ("src", "dst"))
        within = (src | dst) >= 0
        matrix[src[within], dst[within]] = True
    return matrix
