"""The eigenvalue power law, explained by splitting A into disjoint stars and a remainder E.

A star of d links has the eigenvalue √d, and E can shift that by no more than its own largest.
"""

from functools import partial

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays, Ref
from topospectra.engine.exchange import concatenate
from topospectra.errors import require
from topospectra.graph.arcs import degrees_of
from topospectra.graph.editing import edited, usual_links
from topospectra.graph.graph import Graph
from topospectra.graph.merging import link_keys, undirected
from topospectra.kernels.jit import Floats
from topospectra.results.findings import Findings
from topospectra.spectral.matrices import Form
from topospectra.spectral.pairs import Solving, eigenpairs
from topospectra.structure.power_laws import eigenvalue_exponent


def eigenvalue_law(values: Floats) -> Findings:
    exponent, correlation = eigenvalue_exponent(values)
    if exponent is None:
        return Findings({}, {}, [])
    details = {"eigenvalue_exponent": exponent, "eigenvalue_correlation": correlation}
    return Findings(
        {}, details, [f"The log-log slope of the top eigenvalues on their index is {exponent:.4f}."]
    )


def explain_by_stars(graph: Graph, values: Floats, solving: Solving) -> Findings:
    """Take a star for each of the top eigenvalues `values` of A."""
    require(not graph.weighted, "--stars counts links, so it needs --unweighted")
    graph, k = undirected(graph), len(values)
    degrees = degrees_of(graph)
    hubs = np.argsort(-degrees, kind="stable")[:k]
    spokes = concatenate(
        list(
            graph.engine.map(partial(_spokes, np.isin(np.arange(len(degrees)), hubs)), graph.blocks)
        )
    )
    # The first of several exponential clocks to ring is picked in proportion to its rate.
    times = np.random.default_rng(solving.seed).exponential(1 / degrees[spokes["hub"]])
    order = np.lexsort([times, spokes["leaf"]])
    taken = order[np.diff(spokes["leaf"][order], prepend=-1) > 0]
    sizes = np.bincount(spokes["hub"][taken], minlength=len(degrees))[hubs]

    rest = np.zeros(k)
    if len(taken) < graph.link_count:
        keys, nothing = (
            link_keys(spokes["hub"][taken], spokes["leaf"][taken], directed=False),
            hubs[:0],
        )
        added = usual_links(graph, nothing, nothing) | {"relationship": nothing.astype(np.int8)}
        rest = eigenpairs(edited(graph, keys, added), Form("adjacency"), k, solving).values
    columns = {
        "index": np.arange(1, k + 1),
        "eigenvalue": values,
        "sqrt_degree": np.sqrt(degrees[hubs]),
    }
    columns |= {
        "node": graph.ids.take(hubs),
        "degree": degrees[hubs],
        "star_size": sizes,
        "remainder_eigenvalue": rest,
    }
    summary = (
        f"The largest eigenvalue is {values[0] / degrees.max() ** 0.5:.2f} times the root of the "
        f"largest degree. Disjoint stars take {sizes.sum() / degrees[hubs].sum():.0%} of the top "
        f"{k} nodes' links, and the remainder's largest eigenvalue is {rest[0]:.4g}."
    )
    return Findings({"stars": pa.table(columns)}, {}, [summary])


def _spokes(is_hub: np.ndarray, block: Ref) -> Arrays:
    links = block.get()
    src, dst = (links[end][is_hub[links["src"]] != is_hub[links["dst"]]] for end in ("src", "dst"))
    return {"hub": np.where(is_hub[src], src, dst), "leaf": np.where(is_hub[src], dst, src)}
