"""Snapshots from releases that merged parallel links and the two directions of a link."""

from typing import Any

from topospectra.formats.layout import CIRCUIT_ROLES, role_of
from topospectra.graph.circuits import predates_circuits
from topospectra.store.snapshot import Manifest


def has_merged_circuits(manifest: Manifest) -> bool:
    """Whether reading the snapshot's source again may give circuits that the snapshot lacks."""
    reading = manifest["reading"]
    if not predates_circuits(reading):
        return False
    roles = reading["columns"]
    return bool(
        (reading["repeats"] and ("length" in roles or "capacity" in roles))
        # Of the lengths of two directions, only the lesser was kept.
        or (reading["both_ways"] and "length" in roles)
        or any(role_of(name) in CIRCUIT_ROLES for name in reading["header"])
    )


def is_upgrade(stored: Manifest, new: Manifest) -> bool:
    """Whether `new`, of the same input, differs from `stored` only by what older releases lost."""
    if "graph" not in stored or "graph" not in new:
        return False
    old_reading, reading = stored["reading"], new["reading"]
    if not predates_circuits(old_reading) or predates_circuits(reading):
        return False
    old_roles, roles = old_reading["columns"], reading["columns"]
    is_same_graph = (
        all(stored["graph"][key] == new["graph"][key] for key in ("nodes", "links", "directed"))
        and old_roles.items() <= roles.items()
        and all(_is_new_role(role, reading) for role in roles.keys() - old_roles.keys())
    )
    return is_same_graph and (
        has_merged_circuits(stored)
        or any(
            old_reading.get(key) != reading.get(key)
            for key in ("columns", "both_ways", "capacity_unit")
        )
    )


def _is_new_role(role: str, reading: dict[str, Any]) -> bool:
    """Whether older releases could not find this role's column, whatever the options were."""
    position = reading["columns"][role]
    name = "".join(reading["header"][position - 1 : position])
    is_synonym = role in ("length", "capacity") and role_of(name) == role and name.lower() != role
    return role in CIRCUIT_ROLES or is_synonym
