"""Degrees, PageRank, eigenvectors and link stress of Internet topologies and other large graphs.

    import topospectra as ts

    graph = ts.read("20250901.as-rel2.txt.bz2")
    ts.stress(graph)["stress"]

The functions' examples call this package ts, NetworkX nx and PyArrow pa.

Importing this package is quick: NumPy, Numba and the rest load with the first call.
"""

from topospectra.commands.analyses import (
    analyze,
    degrees,
    hierarchy,
    pagerank,
    spectrum,
)
from topospectra.commands.conversions import to_arrow, to_networkx, to_pandas, to_polars, to_scipy
from topospectra.commands.data import export, generate, generators, infer, read
from topospectra.commands.history import compare, diff, trend
from topospectra.commands.routing import linkrank, reach, stress, traffic, whatif
from topospectra.commands.spark import doctor, to_dataframe, to_graphframe
from topospectra.commands.storage import ingest, run, snapshots, sync
from topospectra.commands.studies import cluster, measure, simulate
from topospectra.errors import (
    ConvergenceError,
    DataError,
    HeldBackError,
    LimitError,
    NotPublishedError,
    TopospectraError,
    UsageError,
)
from topospectra.results.result import Result
from topospectra.version import __version__

__all__ = [
    "ConvergenceError",
    "DataError",
    "HeldBackError",
    "LimitError",
    "NotPublishedError",
    "Result",
    "TopospectraError",
    "UsageError",
    "__version__",
    "analyze",
    "cluster",
    "compare",
    "degrees",
    "diff",
    "doctor",
    "export",
    "generate",
    "generators",
    "hierarchy",
    "infer",
    "ingest",
    "linkrank",
    "measure",
    "pagerank",
    "reach",
    "read",
    "run",
    "simulate",
    "snapshots",
    "spectrum",
    "stress",
    "sync",
    "to_arrow",
    "to_dataframe",
    "to_graphframe",
    "to_networkx",
    "to_pandas",
    "to_polars",
    "to_scipy",
    "traffic",
    "trend",
    "whatif",
]
