"""From `--demand`, `--sources` and `--targets` to a demand."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from topospectra.errors import DataError, UsageError, require
from topospectra.files import Location
from topospectra.formats import values
from topospectra.formats.demands import Demands, read_demands
from topospectra.formats.listing import find_sources
from topospectra.formats.units import NO_UNIT, Rates, find_header_unit, is_byte_rate
from topospectra.graph.arcs import degrees_of
from topospectra.graph.attributes import attribute
from topospectra.graph.capacity_units import convert_rates, get_capacity_unit
from topospectra.graph.graph import Graph
from topospectra.graph.selection import select_nodes
from topospectra.kernels.jit import Floats, Integers
from topospectra.routing.demand import Demand


def demand_for(
    graph: Graph, demand: str, sources: Sequence[str], targets: Sequence[str]
) -> Demand | None:
    """Return None for one unit between all pairs."""
    if demand == "uniform" and not (sources or targets):
        return None
    model, _, column = demand.partition(":")
    if demand == "uniform":
        chosen = Demand.uniform(graph.node_count)
    elif model == "gravity":
        weights = _masses(graph, column)
        chosen = Demand.product(weights / weights.sum(), weights)
    else:
        chosen = _from_file(graph, demand)
    sides = {"--sources": sources, "--targets": targets}
    chosen = chosen.among(
        *(select_nodes(graph, items, option) if items else 1.0 for option, items in sides.items())
    )
    require(
        chosen.volumes().any(),
        "no two nodes have any traffic between them: see --demand, --sources and --targets",
    )
    return chosen


def _masses(graph: Graph, column: str) -> Floats:
    if not column:
        return np.asarray(degrees_of(graph), float)
    data = attribute(graph, column, "--demand")
    try:
        if not values.is_number_type(data.type):
            texts = data.cast(pa.string()).fill_null("")
            commas = values.has_decimal_commas(texts.to_pylist())
            data = pa.array(values.numbers(texts, column, decimal_comma=commas))
        weights = np.nan_to_num(np.asarray(data.cast(pa.float64(), safe=False)), posinf=np.inf)
        values.refuse(
            (weights < 0) | np.isinf(weights), f"the {column} {{}} is negative or infinite", weights
        )
    except values.BadRowError as error:
        raise DataError(f"--demand: node {graph.ids[error.row]}: {error.cause}") from None
    require(weights.any(), f"--demand: no node has a {column} above zero")
    return np.asarray(weights)


def _from_file(graph: Graph, path: str) -> Demand:
    location = Location.of(path)
    cause = "is not uniform, gravity, gravity:COLUMN or a file"
    require(location.is_web or location.exists(), f"--demand {path} {cause}")
    with graph.engine.driver.scratch() as scratch:
        files = [(file.label, read_demands(file)) for file in find_sources([path], scratch)]
    src = [_numbers(graph, demands.src, demands.lines, label) for label, demands in files]
    dst = [_numbers(graph, demands.dst, demands.lines, label) for label, demands in files]
    if "capacity" in graph.attributes:
        volumes = [_to_capacity_unit(graph, demands, label) for label, demands in files]
    else:
        volumes = _to_smallest_unit(files)
    return Demand.matrix(graph.node_count, *map(np.concatenate, (src, dst, volumes)))


def _apply_header_unit(demands: Demands) -> Rates:
    return demands.volumes.with_default_unit(find_header_unit(demands.column_name))


def _to_capacity_unit(graph: Graph, demands: Demands, label: str) -> Floats:
    rates = demands.volumes
    if get_capacity_unit(graph) != NO_UNIT:
        if is_byte_rate(demands.column_name):
            raise DataError(
                f"{label}: the column {demands.column_name!r} is in bytes per second, and the "
                "capacities are in bits per second; convert it, or name it Mbps or Gbps"
            )
        rates = _apply_header_unit(demands)
    else:
        # Capacities without a unit are in that of the demands' header.
        header_unit = find_header_unit(demands.column_name)
        if header_unit != NO_UNIT:
            rates = Rates.from_numbers(rates.to_unit(header_unit))
    return convert_rates(
        graph, rates, lambda row: f"{label}, line {demands.lines[row]}: the demand"
    )


def _to_smallest_unit(files: Sequence[tuple[str, Demands]]) -> list[Floats]:
    """Without capacities, the demands only have to share one unit."""
    all_rates = [_apply_header_unit(demands) for _, demands in files]
    units = {unit for rates in all_rates for unit in rates.list_units()} - {NO_UNIT}
    for (label, demands), rates in zip(files, all_rates, strict=True):
        if units and len(rows := rates.find_unitless()):
            raise DataError(
                f"{label}, line {demands.lines[rows[0]]}: the demand has no unit, but other "
                "demands have one; add its unit, as in 10G"
            )
    return [rates.to_unit(min(units, default=NO_UNIT)) for rates in all_rates]


def _numbers(graph: Graph, ids: pa.Array, lines: Integers, label: str) -> Integers:
    distinct = ids.dictionary_encode(null_encoding="encode")
    found = graph.find(distinct.dictionary)
    positions = distinct.indices.to_numpy()
    for at in np.flatnonzero(found < 0).tolist():
        try:
            [found[at]] = graph.require_nodes([distinct.dictionary[at].as_py()], label)
        except UsageError as error:
            cause = str(error).removeprefix(f"{label}: ")
            raise DataError(f"{label}, line {lines[np.argmax(positions == at)]}: {cause}") from None
    return np.asarray(found[positions])
