"""The reading options, as the readers take them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from topospectra.errors import require

# Options that mean something only for some formats.
_FORMATS_OF = {
    "ip_version": ("bgp", "mrt"),
    "keep_reserved": ("bgp", "mrt"),
    "route_servers": ("bgp", "mrt"),
    "indirect_links": ("ark",),
    "min_encounters": ("contacts",),
    "min_duration": ("contacts",),
}


@dataclass(frozen=True)
class Settings:
    input_format: str | None = None
    columns: str | Sequence[str] = ()
    length: str | None = None
    capacity: str | None = None
    directed: bool = False
    undirected: bool = False
    unweighted: bool = False
    max_rejects: int = 0
    ip_version: int = 4
    keep_reserved: bool = False
    route_servers: Sequence[int] = ()
    indirect_links: bool = False
    min_encounters: int = 1
    min_duration: float = 0

    def __post_init__(self) -> None:
        both = self.directed and self.undirected
        require(not both, "--directed and --undirected exclude each other")
        require(self.max_rejects >= 0, f"--max-rejects must be at least 0, got {self.max_rejects}")
        require(self.ip_version in (4, 6), "--ip-version must be 4 or 6")

    @property
    def given_columns(self) -> list[str]:
        return self.columns.split(",") if isinstance(self.columns, str) else list(self.columns)

    @property
    def ignored_roles(self) -> frozenset[str]:
        return frozenset(["weight"] * self.unweighted + ["relationship"] * self.undirected)

    def for_format(self, name: str) -> dict[str, Any]:
        """Return the options that only this format has and that are set. Refuse any other's."""
        changed = {
            field.name: value
            for field in fields(self)
            if field.name in _FORMATS_OF and (value := getattr(self, field.name)) != field.default
        }
        for option in changed:
            wanted = _FORMATS_OF[option]
            cause = f"applies to --input-format {' or '.join(wanted)}, and this is {name}"
            require(name in wanted, f"--{option.replace('_', '-')} {cause}")
        return changed
