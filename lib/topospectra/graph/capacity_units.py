"""One unit for all of a graph's capacities: the smallest that its input uses."""

from collections.abc import Callable, Collection
from typing import Any

from topospectra.engine import Arrays
from topospectra.errors import DataError
from topospectra.formats.layout import ENDS, EXPONENT_COLUMNS
from topospectra.formats.units import NO_UNIT, UNIT_NAMES, Rates
from topospectra.graph.graph import Graph
from topospectra.kernels.jit import Floats

UNIT_KEYS = ("capacity_unit", "mixed_capacity_units")  # in `Origin.reading`


def list_units(rows: Arrays) -> frozenset[int]:
    """Return the exponents that parsed rows use, with NO_UNIT if a capacity has none."""
    return frozenset[int]().union(
        *(
            Rates(rows[role], rows[column]).list_units()
            for role, column in EXPONENT_COLUMNS.items()
            if role in rows
        )
    )


def convert_capacities(rows: Arrays, units: Collection[int]) -> Arrays:
    """Convert parsed rows to the smallest of `units`, those of the whole input."""
    rows = dict(rows)
    for role, column in EXPONENT_COLUMNS.items():
        if role not in rows:
            continue
        rates = Rates(rows[role], rows.pop(column))
        if len(units) < 2:
            continue
        unitless = rates.find_unitless()
        if len(unitless):
            row = unitless[0]
            src, dst = (rows["ids"][rows[end][row]] for end in ENDS)
            raise DataError(
                f"the {role} {rates.values[row]:g} of {src} - {dst} has no unit, but other "
                "capacities have one; add its unit, or name it in the header: capacity (Gbps)"
            )
        rows[role] = rates.to_unit(min(unit for unit in units if unit != NO_UNIT))
    return rows


def describe_units(units: Collection[int]) -> dict[str, Any]:
    """Return the entries of `Origin.reading` for an input with these exponents."""
    names = [UNIT_NAMES[unit] for unit in sorted(units) if unit != NO_UNIT]
    if len(names) > 1:
        return {"capacity_unit": names[0], "mixed_capacity_units": names}
    return {"capacity_unit": names[0]} if names else {}


def get_capacity_unit(graph: Graph) -> int:
    """Return the exponent of the graph's capacities, or NO_UNIT."""
    exponents = {name: exponent for exponent, name in UNIT_NAMES.items()}
    return exponents.get(graph.origin.reading.get("capacity_unit", ""), NO_UNIT)


def convert_rates(graph: Graph, rates: Rates, name_row: Callable[[int], str]) -> Floats:
    """Convert `rates` to the unit of the graph's capacities. `name_row` names a value in errors."""
    exponent = get_capacity_unit(graph)
    mixed = graph.origin.reading.get("mixed_capacity_units")
    if mixed and len(rows := rates.find_unitless()):
        raise DataError(
            f"{name_row(rows[0])} has no unit, and the capacities are in {' and '.join(mixed)}; "
            "give it a unit, as in 10G, or name one in its column's header, such as Gbps"
        )
    has_unit = (rates.exponents != NO_UNIT) & (rates.values > 0)
    if exponent == NO_UNIT and has_unit.any():
        raise DataError(
            f"{name_row(int(has_unit.argmax()))} has a unit, and the capacities have none; remove "
            "it, or name their unit in the graph's header: capacity (Gbps)"
        )
    return rates.to_unit(exponent)
