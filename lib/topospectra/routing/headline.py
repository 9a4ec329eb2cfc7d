"""The link that is busiest under policy routing, whichever preference the ASes have."""

from typing import Any

import numpy as np
import pyarrow as pa

from topospectra.formats.layout import ENDS
from topospectra.graph.graph import Graph
from topospectra.graph.sampling import choose_sample_size
from topospectra.results.links import Parts
from topospectra.routing.request import Request
from topospectra.routing.router import get_search_work, route

CANDIDATE_COUNT = 100
# The other preference only checks the top links, so past this work a sample serves.
MAX_EXACT_WORK = 1e10
SAMPLE_SIZE = 2048


def find_headline(graph: Graph, request: Request, stress: pa.Table | Parts) -> dict[str, Any]:
    """Return the top link of `stress` whose smaller share under the two preferences is largest.

    `stress` is the table for `request`. Preferring customers can route many pairs down long chains
    of small customers, which a preference for short routes does not.
    """
    other = "length" if request.preference == "relationship" else "relationship"
    samples = choose_sample_size(
        graph.node_count,
        graph.node_count * get_search_work(graph, "policy"),
        MAX_EXACT_WORK,
        exact=request.exact,
        samples=request.samples,
        default_size=SAMPLE_SIZE,
    )
    loads = route(graph, request._replace(preference=other, samples=samples))
    arrays = loads.gather(graph)
    top = (stress.head if isinstance(stress, Parts) else stress)[:CANDIDATE_COUNT]
    src, dst = (graph.find(top[end].combine_chunks()).astype(np.int64) for end in ENDS)
    links = np.searchsorted(arrays["src"].astype(np.int64) << 32 | arrays["dst"], src << 32 | dst)
    shares = {
        request.preference: top["share"].to_numpy(),
        other: arrays["stress"][links] / (loads.totals.by_kind[:, 1].sum() or 1),
    }
    row = int(np.minimum(*shares.values()).argmax())
    headline = {end: top[end][row].as_py() for end in ENDS} | {"exact": not loads.estimate}
    return headline | {f"share_by_{name}": float(shares[name][row]) for name in sorted(shares)}
