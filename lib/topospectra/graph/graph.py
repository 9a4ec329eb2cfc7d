"""The handle on a graph that every analysis takes."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.engine import Arrays, Engine, Ref
from topospectra.engine.exchange import concatenate
from topospectra.formats import values
from topospectra.formats.layout import AS_FORMATS
from topospectra.graph.numbering import from_arrow
from topospectra.kernels.jit import Integers
lazy from topospectra.graph.names import get_name_index


@dataclass(frozen=True)
class Origin:
    """Where a graph came from, as run.json and a snapshot's manifest record it."""

    inputs: list[dict[str, Any]]  # path, bytes and sha256 of each file
    reading: dict[str, Any]
    views: dict[str, Any] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    node_data: list[dict[str, Any]] = field(default_factory=list)  # like `inputs`
    rejects: pa.Table | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A simple graph, held by an engine. Close it, or use `with`, to free its blocks early.

    Node i has the id `ids[i]`, and ids are sorted. Each block holds the arrays `src`, `dst`,
    `multiplicity` and the graph's `attributes`. Links are sorted by (src, dst) across blocks, and
    an undirected link has src < dst.
    """

    engine: Engine
    ids: pa.Array
    blocks: list[Ref]
    link_count: int
    directed: bool
    attributes: tuple[str, ...]  # of weight, length, capacity and relationship
    origin: Origin
    nodes: pa.Table | None = None  # names, countries and the like, a row for each node
    circuits: list[Ref] | None = None  # one for each block; see `graph.circuits`
    owns_engine: bool = True  # false if closing must leave another graph's engine open
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @property
    def node_count(self) -> int:
        return len(self.ids)

    @property
    def weighted(self) -> bool:
        return "weight" in self.attributes

    @property
    def has_relationships(self) -> bool:
        return "relationship" in self.attributes

    @property
    def has_as_numbers(self) -> bool:
        return self.has_relationships or self.origin.reading["format"] in AS_FORMATS

    @property
    def has_parallel_links(self) -> bool:
        """Whether a link's multiplicity counts links, and not how often one was seen."""
        if self.circuits is not None:
            return True
        return not self.has_as_numbers and self.origin.reading["format"] != "contacts"

    @property
    def circuit_count(self) -> int:
        """The number of links, counting each parallel one."""
        if not self.has_parallel_links:
            return self.link_count
        return self.derived(
            "circuit_count", lambda: sum(self.engine.map(_sum_multiplicities, self.blocks))
        )

    @property
    def names(self) -> pa.Array | None:
        return (
            self.nodes["name"].combine_chunks()
            if self.nodes and "name" in self.nodes.column_names
            else None
        )

    def derived[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something from this graph once, and keep it for later analyses."""
        if key not in self._derived:
            self._derived[key] = compute()
        value: T = self._derived[key]
        return value

    def find(self, nodes: Sequence[str | int] | pa.Array) -> Integers:
        """Return the numbers of the nodes with these ids, or -1 for an id that is not here."""
        if not len(nodes):
            return np.zeros(0, np.int32)
        if not isinstance(nodes, pa.Array):
            nodes = pa.array([str(node).strip() for node in nodes], pa.string())
        if not pa.types.is_integer(self.ids.type):
            nodes = values.composed(nodes.cast(pa.string()))
        elif not pa.types.is_integer(nodes.type):
            nodes = values.typed_integers(nodes.cast(pa.string()))
        nodes = nodes.cast(self.ids.type)
        if len(nodes) * self.node_count.bit_length() >= self.node_count:
            return np.array(pc.index_in(nodes, self.ids).fill_null(-1))
        # For a few nodes, binary search avoids hashing all ids on every call.
        indices = np.array(pc.search_sorted(self.ids, nodes).fill_null(0), np.int32)
        indices = np.minimum(indices, self.node_count - 1)
        is_found = np.asarray(pc.equal(self.ids.take(indices), nodes).fill_null(False))
        return np.where(is_found, indices, -1)

    def has_node(self, node: str) -> bool:
        return bool(self.find([node])[0] >= 0)

    def require_nodes(self, nodes: Sequence[str | int], option: str) -> Integers:
        """Like `find`, but a node may go by its name, and one that is not here is an error."""
        indices = self.find(nodes)
        for position in np.flatnonzero(indices < 0).tolist():
            indices[position] = get_name_index(self).resolve_name(str(nodes[position]), option)
        return indices

    @property
    def size(self) -> int:
        """The bytes in the ends of all links, by which an engine places work on them."""
        return 8 * self.link_count

    @property
    def is_spread_out(self) -> bool:
        """Whether the links stay away from this process, so that results are written in parts."""
        return self.engine.site(self.size).engine is not self.engine.driver

    def shared_ids(self) -> Ref:
        """Return the `ids`, and any `names`, where tasks can read them."""
        arrays = {"ids": self.ids} | ({"names": self.names} if self.names else {})
        return self.derived(
            "ids", lambda: self.engine.depot.put({k: from_arrow(v) for k, v in arrays.items()})
        )

    def all_links(self, *names: str) -> Arrays:
        """Copy these arrays, or every one, to this process. The caller sees to the memory."""
        blocks = [block.get() for block in self.blocks]
        return concatenate([{name: own[name] for name in names or own} for own in blocks])

    def fingerprint(self) -> list[str]:
        """Identify the links and how they are split, so that a checkpoint fits no other graph."""
        blocks = [*self.blocks, *(self.circuits or [])]
        digests = self.derived("fingerprint", lambda: list(self.engine.map(_digest, blocks)))
        return [*digests, str((self.node_count, self.directed, self.attributes))]

    def moved_to(self, engine: Engine) -> Self:
        blocks = [engine.depot.put(block.get()) for block in self.blocks]
        circuits = self.circuits and [engine.depot.put(block.get()) for block in self.circuits]
        return replace(self, engine=engine, blocks=blocks, circuits=circuits)

    def describe(self) -> dict[str, Any]:
        return {
            "nodes": self.node_count,
            "links": self.link_count,
            "directed": self.directed,
            "ids": "int64" if pa.types.is_integer(self.ids.type) else "text",
            "attributes": list(self.attributes),
        } | ({"circuits": self.circuit_count} if self.circuits else {})

    def borrow_handle(self) -> Self:
        """Return a handle on the same graph and cached results, which `close` leaves open."""
        handle = replace(self, owns_engine=False)
        vars(handle)["_derived"] = self._derived
        return handle

    def close(self) -> None:
        if self.owns_engine:
            self.engine.close()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out cached results, which can be large or hold closures."""
        return vars(self) | {"_derived": {}}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        links = "arcs" if self.directed else "links"
        return f"<Graph: {self.node_count:,} nodes, {self.link_count:,} {links}>"


def _sum_multiplicities(block: Ref) -> int:
    return int(block.get()["multiplicity"].sum())


def _digest(block: Ref) -> str:
    digest = hashlib.sha256()
    for array in block.get().values():
        if isinstance(array, np.ndarray):  # link ids and risk groups do not affect a result
            digest.update(array)
    return digest.hexdigest()
