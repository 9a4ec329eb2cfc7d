"""What a model is: typed parameters, a way to fit them, and a way to draw links."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from topospectra.graph.numbering import MOST_NODES
from topospectra.kernels.jit import Floats, Integers

Links = Integers  # a row of two nodes for each link
Random = np.random.Generator
Parameters = dict[str, Any]


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


USUAL_NODES = 10_000
Nodes = Annotated[int, Field(ge=2, le=MOST_NODES, description="The number of nodes.")]
Count = Annotated[int, Field(ge=1, le=MOST_NODES)]
Chance = Annotated[float, Field(ge=0, le=1)]
Degrees = Annotated[tuple[Annotated[int, Field(ge=0)], ...], BeforeValidator(_as_list)]
Lengths = Annotated[bool, Field(description="Add a column length, by which paths are routed.")]


@dataclass(frozen=True)
class Target:
    """What a model is fitted to. All but the size are known only of a graph to imitate."""

    nodes: int
    degree: float  # the mean; in a directed model, the arcs for each node
    has_degree: bool = True  # not if the degree is only the model's usual one

    @property
    def degrees(self) -> Sequence[int] | None:
        return None

    @property
    def exponent(self) -> float | None:
        """That of the degrees' power law; in a directed model, the in-degrees'."""
        return None

    @property
    def clustering(self) -> float | None:
        return None

    @property
    def communities(self) -> tuple[int, float] | None:
        """How many there are, and the share of links that lie inside them."""
        return None


class Model(BaseModel):
    """A subclass's docstring and its fields' are what `topospectra generators` shows."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )
    directed: ClassVar[bool] = False
    usual_degree: ClassVar[float | None] = 4  # None if the mean degree cannot be chosen

    def fit(self, target: Target) -> Parameters:
        """Return the parameters that bring the model close to the target, given the others."""
        return {}

    def check(self) -> None:
        """Refuse parameters that do not go together."""

    def links(self, rng: Random) -> Links | pa.Table:
        """Draw the graph, on nodes numbered from 0. Self-loops and repeats are dropped later."""
        raise NotImplementedError

    @property
    def block_count(self) -> int:
        return 1

    def block(self, seed: int, number: int) -> pa.Table:
        """Return some of the links. A model whose links are independent can have many blocks."""
        links = self.links(np.random.default_rng([seed, number]))
        if isinstance(links, pa.Table):
            columns = {name: links[name].to_numpy() for name in links.column_names}
        else:
            columns = {"src": links[:, 0], "dst": links[:, 1]}
        ends = {end: np.add(columns.pop(end), 1, dtype=np.int64) for end in ("src", "dst")}
        size = max(getattr(self, "nodes", 0), *(own.max(initial=1) for own in ends.values()))
        is_alone = np.ones(size + 1, bool)
        is_alone[ends["src"]] = is_alone[ends["dst"]] = is_alone[0] = False
        # An edge list has no other way to hold a node without links than as a self-loop.
        alone, table = np.flatnonzero(is_alone), pa.table(ends | columns)
        loops = dict.fromkeys(ends, alone) | dict.fromkeys(columns, np.ones_like(alone))
        return pa.concat_tables([table, pa.table(loops).cast(table.schema)])


def as_table(links: Links, lengths: Floats | None = None) -> pa.Table:
    columns = {"src": links[:, 0].astype(np.int64), "dst": links[:, 1].astype(np.int64)}
    return pa.table(columns if lengths is None else columns | {"length": lengths})


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
