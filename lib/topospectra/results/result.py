"""What a command returns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

lazy import polars
lazy import pyarrow as pa

from topospectra.options import suggestion
from topospectra.results.cells import printable
lazy from topospectra.results.links import Parts
lazy from topospectra.results.notebook import as_html

Pages = dict[str, str | bytes]
# A dataclass evaluates its annotations, which would load Arrow. It leaves an alias alone.
type Tables = dict[str, pa.Table | Parts]


@dataclass(frozen=True, eq=False, repr=False)
class Result(Mapping[str, "pa.Table"]):
    """Arrow tables by name.

    Examples:
        >>> result = ts.degrees(nx.star_graph(3))
        >>> list(result)
        ['degrees', 'distribution', 'fits']
        >>> result["degrees"].column_names
        ['node', 'degree']
    """

    tables: Tables
    """On Spark, a large table by link stays on the cluster until it is asked for by name."""
    run: dict[str, Any]
    """What run.json holds: parameters, checksums, convergence and times."""
    summary: list[str]
    """Sentences: first the `assumptions`, then how the input was read, then the findings."""
    draw: Callable[[Result], Pages] | None = None

    @property
    def assumptions(self) -> list[str]:
        """Sentences on what changes the answer: routing, scope, estimates, merged or ignored data.

        Examples:
            >>> ts.degrees(nx.karate_club_graph(), core=4).assumptions[0]
            'All results are for the subgraph selected by --core 4.'
        """
        return list(self.run.get("assumptions", ()))

    @cached_property
    def pages(self) -> Pages:
        """HTML, SVG and PDF by file name, drawn when first asked for."""
        return self.draw(self) if self.draw else {}

    def __getitem__(self, name: str) -> pa.Table:
        if name not in self.tables:
            hint = suggestion(str(name), list(self)) or f"; there are {', '.join(self)}"
            raise KeyError(f"no table {name!r}{hint}")
        table = self.tables[name]
        return table.gather() if hasattr(table, "gather") else table

    def __contains__(self, name: object) -> bool:
        return name in self.tables

    def head(self, name: str, rows: int = 10) -> pa.Table:
        """Return a table's first rows: up to 100 of one that would have to be gathered."""
        table: Any = self.tables[name]
        return getattr(table, "head", table)[:rows]

    def to_pandas(self, name: str) -> Any:
        """Return a table as a pandas DataFrame."""
        return self[name].to_pandas()

    def to_polars(self, name: str) -> Any:
        """Return a table as a Polars DataFrame."""
        return polars.from_arrow(self[name])

    def to_dict(self, name: str, column: str | None = None) -> dict[Any, Any]:
        """Return a column by node, by link or by name, as NetworkX's functions do.

        Args:
            name: The table.
            column: By default the first after the keys.

        Examples:
            >>> ts.stress(nx.path_graph(3)).to_dict("stress")
            {(0, 1): 4.0, (1, 2): 4.0}
        """
        table = self[name]
        is_by_link = table.column_names[:2] == ["src", "dst"]
        keys = table[0].to_pylist()
        keys = list(zip(keys, table[1].to_pylist(), strict=True)) if is_by_link else keys
        values = dict(zip(keys, table[column or 1 + is_by_link].to_pylist(), strict=True))
        if len(values) < len(table):
            raise KeyError(f"the table {name} has several rows for one {table.column_names[0]}")
        return values

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} ({len(table):,} rows)" for name, table in self.tables.items())
        lines = [f"<Result: {sizes}>"]
        if self.assumptions:
            lines += ["Assumptions:", *(f"! {sentence}" for sentence in self.assumptions), ""]
        return "\n".join(map(printable, lines + list_findings(self)))

    def _repr_html_(self) -> str:
        return as_html(self)


def list_findings(result: Result) -> list[str]:
    """Return the summary without its assumptions, for a view that shows those separately."""
    assumptions = result.assumptions
    return [sentence for sentence in result.summary if sentence not in assumptions]
