"""The load and utilisation of each circuit, and what a summary says of them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import take_rows
from topospectra.formats.layout import ENDS
from topospectra.graph.circuits import BlockPair, get_block_pairs
from topospectra.graph.graph import Graph
from topospectra.graph.numbering import as_arrow
from topospectra.kernels.jit import Floats
from topospectra.results.findings import Findings, counted
from topospectra.results.links import link_table
from topospectra.routing.circuits import (
    compute_utilisation,
    create_link_ids,
    load_bundles,
    reduce_by_link,
    share_loads,
)
from topospectra.routing.loads import get_directed_loads
from topospectra.routing.network import WAYS

_COLUMNS = (
    *WAYS, "capacity", "reverse_capacity", "forward_utilisation", "backward_utilisation",
    "utilisation", "length", "reverse_length", "srlg",
)  # fmt: skip


class CircuitRow(NamedTuple):
    value: float
    src: int
    dst: int
    link_id: str


class CapacityReport(NamedTuple):
    """Of some circuits under one load."""

    circuit_count: int
    overloaded_count: int
    unknown_count: int  # circuits that carry traffic in a direction without a capacity
    max_load: float
    fullest: CircuitRow | None
    busiest_unknown: CircuitRow | None


def create_capacity_report(bundles: Arrays, loads: Floats, node_ids: pa.Array) -> CapacityReport:
    """`loads` are those of `share_loads`."""

    def find_largest(values: Floats) -> CircuitRow | None:
        if not np.any(values > 0):
            return None
        row = int(np.nanargmax(values))
        link_rows = np.flatnonzero(bundles["link"] == bundles["link"][row])
        link = take_rows(bundles, link_rows) | {"link": np.zeros(len(link_rows), int)}
        link_id = create_link_ids(link, node_ids)[row - link_rows[0]].as_py()
        return CircuitRow(float(values[row]), int(link["src"][0]), int(link["dst"][0]), link_id)

    utilisation = compute_utilisation(bundles, loads)
    fullest = np.fmax(*utilisation)
    unknown_loads = np.where(np.isnan(utilisation), loads, 0).max(axis=0)
    return CapacityReport(
        circuit_count=int(bundles["count"].sum()),
        overloaded_count=int(bundles["count"][fullest > 1 + 1e-9].sum()),
        unknown_count=int(bundles["count"][unknown_loads > 0].sum()),
        max_load=float(loads.max(initial=0)),
        fullest=find_largest(fullest),
        busiest_unknown=find_largest(unknown_loads),
    )


def describe_capacities(graph: Graph, reports: Sequence[CapacityReport]) -> Findings:
    """Return the sentences on the fullest circuit and on the missing capacities."""
    if "capacity" not in graph.attributes:
        return Findings({}, {}, [])
    summary, assumptions = [], []
    if fullest := max((report.fullest for report in reports if report.fullest), default=None):
        sentence = (
            f"The largest utilisation is {fullest.value:.1%}, on {format_circuit(graph, fullest)}."
        )
        if overloaded_count := sum(report.overloaded_count for report in reports):
            sentence += f" The load exceeds the capacity on {counted(overloaded_count, 'circuit')}."
        summary.append(sentence)
    if rows := [report.busiest_unknown for report in reports if report.busiest_unknown]:
        busiest = max(rows)
        label = f"{format_circuit(graph, busiest)}, which carries {busiest.value:,.6g}"
        unknown = counted(sum(report.unknown_count for report in reports), "loaded circuit")
        if busiest.value >= max(report.max_load for report in reports):
            cause = f"The busiest link has no capacity: {label}."
        else:
            cause = f"There is no capacity for {label}."
        assumptions.append(f"{cause} Utilisations leave out {unknown} without a capacity.")
    details = {"max_utilisation": fullest.value if fullest else None}
    return Findings({}, details, summary, assumptions)


def format_circuit(graph: Graph, row: CircuitRow) -> str:
    ends = f"{graph.ids[row.src]} - {graph.ids[row.dst]}"
    return f"{ends} ({row.link_id})" if graph.circuits else ends


def compute_circuit_loads(graph: Graph, load_blocks: Sequence[Ref]) -> tuple[list[Ref], Findings]:
    """Return `load_blocks` with capacities and utilisations, and the table `circuits`."""
    depot = graph.engine.depot
    task = partial(
        _share_block, depot, graph.shared_ids(), graph.has_parallel_links, graph.directed
    )
    items = list(zip(get_block_pairs(graph), load_blocks, strict=True))
    links, circuits, reports = zip(*graph.engine.map(task, items), strict=True)
    depot.drop(load_blocks)
    row_count = sum(report.circuit_count for report in reports)
    table = link_table(
        graph,
        circuits,
        _select_columns,
        by="utilisation" if "capacity" in graph.attributes else "stress",
        count=row_count,
        first=["link_id"],
    )
    return list(links), Findings({"circuits": table}, {}, []).joined(
        describe_capacities(graph, reports)
    )


def _share_block(
    depot: Depot,
    shared_ids: Ref,
    has_parallel_links: bool,
    directed: bool,
    blocks: tuple[BlockPair, Ref],
) -> tuple[Ref, Ref, CapacityReport]:
    bundles, links = load_bundles(blocks[0], has_parallel_links=has_parallel_links), blocks[1].get()
    bundles = take_rows(bundles, np.repeat(np.arange(len(bundles["link"])), bundles["count"]))
    bundles["count"] = np.ones(len(bundles["link"]), np.int32)
    node_ids = as_arrow(shared_ids.get()["ids"])
    loads = share_loads(bundles, get_directed_loads(links))
    circuits = {name: bundles[name] for name in (*ENDS, *_COLUMNS) if name in bundles}
    circuits["link_id"] = create_link_ids(bundles, node_ids).cast(pa.large_string())
    circuits |= dict(zip(WAYS, loads, strict=True)) | {"stress": loads.sum(axis=0)}
    if "capacity" in bundles:
        links["capacity"] = blocks[0][0].get()["capacity"]
        utilisation = compute_utilisation(bundles, loads)
        circuits["utilisation"] = np.fmax(*utilisation)
        for way, values in zip(WAYS, utilisation, strict=True):
            circuits[f"{way}_utilisation"] = values
            links[f"{way}_utilisation"] = reduce_by_link(np.fmax, bundles, values)
    if directed:
        circuits = {
            name: column for name, column in circuits.items() if not name.startswith("reverse_")
        }
    return depot.put(links), depot.put(circuits), create_capacity_report(bundles, loads, node_ids)


def _select_columns(arrays: Arrays) -> Arrays:
    names = [name for name in ("link_id", *_COLUMNS, "stress") if name in arrays]
    return {
        name: pa.array(arrays[name], from_pandas=True)
        if isinstance(arrays[name], np.ndarray)
        else arrays[name].cast(pa.string())
        for name in names
    }
