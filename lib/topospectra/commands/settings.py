"""Each analysis's options: their defaults and valid ranges, checked before any input is read."""

import re
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

from topospectra.commands.validation import ValidatedSettings, require_fraction
from topospectra.commands.validation import require_count as require_count
from topospectra.errors import require
from topospectra.options import (
    DEFAULT_EIGENPAIRS,
    Common,
    Matrix,
    Vectors,
)
lazy from topospectra.commands.vitals import compute_vitals
lazy from topospectra.experiments.hierarchy import compute_hierarchy
lazy from topospectra.experiments.stars import eigenvalue_law, explain_by_stars
lazy from topospectra.graph.graph import Graph
lazy from topospectra.kernels.jit import Floats
lazy from topospectra.results.findings import Findings
lazy from topospectra.spectral.core_map import compute_map
lazy from topospectra.spectral.matrices import Form, eigenproblem
lazy from topospectra.spectral.pairs import Solving, check_spectrum, eigenpairs
lazy from topospectra.spectral.spectrum import compute_spectrum
lazy from topospectra.structure.degrees import compute_degrees
lazy from topospectra.structure.pagerank import check_pagerank, compute_pagerank

SEED = 0
# In place of a graph, this has a command check its options and do nothing more.
NO_GRAPH: Any = object()
# For each node: its id, a few columns of a table, and a copy to sort them.
TABLE_BYTES = 96


class Analysis(ValidatedSettings, ABC):
    name: ClassVar[str]
    tables: ClassVar[tuple[str, ...]]

    def check(self, graph: Graph) -> None:
        """Refuse, before any analysis starts, a graph that this one has no room for."""
        graph.engine.require_memory(f"the tables of {self.name}", TABLE_BYTES * graph.node_count)

    @abstractmethod
    def run(self, graph: Graph, seed: int) -> Findings: ...


@dataclass(frozen=True)
class Degrees(Analysis):
    name: ClassVar[str] = "degrees"
    tables: ClassVar[tuple[str, ...]] = ("degrees", "distribution", "fits")
    xmin: int | None = None
    bootstrap: int = 0

    def __post_init__(self) -> None:
        require_count("--xmin", self.xmin)
        require_count("--bootstrap", self.bootstrap, minimum=0)

    def run(self, graph: Graph, seed: int) -> Findings:
        return compute_degrees(graph, **asdict(self), seed=seed)


@dataclass(frozen=True)
class PageRank(Analysis):
    name: ClassVar[str] = "pagerank"
    tables: ClassVar[tuple[str, ...]] = ("pagerank",)
    damping: float = 0.85
    personalize: tuple[str, ...] = ()
    tolerance: float = 1e-10
    max_iterations: int = 10_000
    iterations: int | None = None
    personalize_weights: tuple[float, ...] = ()  # one for each of `personalize`, or none

    def __post_init__(self) -> None:
        require(
            0 <= self.damping < 1, f"--damping must be at least 0 and below 1, got {self.damping}"
        )
        _require_stopping_rule(self.tolerance, self.max_iterations)
        require_count("--iterations", self.iterations)

    def check(self, graph: Graph) -> None:
        check_pagerank(graph)

    def run(self, graph: Graph, seed: int) -> Findings:
        return compute_pagerank(graph, **asdict(self))


@dataclass(frozen=True)
class Spectrum(Analysis):
    name: ClassVar[str] = "spectrum"
    tables: ClassVar[tuple[str, ...]] = ("eigenvalues", "eigenvectors", "groups", "group_summary")
    k: int | None = None
    matrix: Matrix = "normalized"
    all_components: bool = False
    tolerance: float = 1e-8
    max_iterations: int = 20_000
    vectors: Vectors | None = None
    lazy: bool = False
    common: Common = "providers"
    unnormalized: bool = False
    inside: tuple[str, ...] = ()
    stars: bool = False

    def __post_init__(self) -> None:
        require_count("-k", self.k)
        _require_stopping_rule(self.tolerance, self.max_iterations)
        for option, is_set, matrices in (
            ("--lazy", self.lazy, ("normalized", "similarity")),
            ("--common", self.common != Spectrum.common, ("similarity",)),
            ("--unnormalized", self.unnormalized, ("laplacian",)),
            ("--stars", self.stars, ("adjacency",)),
        ):
            require(
                not is_set or self.matrix in matrices,
                f"{option} needs --matrix {' or '.join(matrices)}",
            )
        require(not (self.stars and self.inside), "--stars and --inside exclude each other")
        for group in self.inside:
            is_group = re.fullmatch(r"[1-9]\d*:(positive|negative)", group)
            require(is_group, f"--inside {group}: name a vector and an end, such as 5:positive")

    def check(self, graph: Graph) -> None:
        check_spectrum(graph, self.k)

    def form(self) -> Form:
        return Form(self.matrix, self.all_components, self.common, self.unnormalized)

    def solving(self, seed: int) -> Solving:
        vectors = self.vectors or ("symmetric" if self.matrix == "laplacian" else "left")
        return Solving(self.tolerance, self.max_iterations, seed, vectors)

    def run(self, graph: Graph, seed: int) -> Findings:
        inside = [(int(vector), end) for vector, end in (group.split(":") for group in self.inside)]
        solving = self.solving(seed)
        findings = compute_spectrum(
            graph, self.form(), solving, k=self.k, lazy=self.lazy, inside=inside
        )
        if self.matrix != "adjacency":
            return findings
        values = findings.tables["eigenvalues"]["eigenvalue"].to_numpy()
        findings = findings.joined(eigenvalue_law(values))
        return findings.joined(explain_by_stars(graph, values, solving)) if self.stars else findings

    def eigenvalues(self, graph: Graph, seed: int) -> Floats:
        """Return k of them, or all of a smaller matrix's."""
        return eigenpairs(
            graph, self.form(), self.k or DEFAULT_EIGENPAIRS, self.solving(seed)
        ).values


@dataclass(frozen=True)
class SimilarityGroups(Analysis):
    """The groups that people recognise, which `analyze` adds for a graph with relationships."""

    name: ClassVar[str] = "similarity"
    tables: ClassVar[tuple[str, ...]] = ()
    k: int = 20

    def run(self, graph: Graph, seed: int) -> Findings:
        if not graph.has_relationships:
            return Findings({}, {}, [])
        settings = Spectrum(matrix="similarity")
        k = min(self.k, eigenproblem(graph, settings.form()).operator.size)
        findings = replace(settings, k=k).run(graph, seed)
        tables = {f"similarity_{name}": table for name, table in findings.tables.items()}
        return findings._replace(tables=tables)


@dataclass(frozen=True)
class CoreMap(Analysis):
    name: ClassVar[str] = "map"
    tables: ClassVar[tuple[str, ...]] = ("map", "map_links")

    def run(self, graph: Graph, seed: int) -> Findings:
        return compute_map(graph)


@dataclass(frozen=True)
class Hierarchy(Analysis):
    name: ClassVar[str] = "hierarchy"
    tables: ClassVar[tuple[str, ...]] = ("hierarchy", "levels")
    damping: float = 0.95

    def __post_init__(self) -> None:
        PageRank(self.damping)

    def check(self, graph: Graph) -> None:
        require(
            graph.has_relationships, "hierarchy needs AS relationships, and this graph has none"
        )

    def run(self, graph: Graph, seed: int) -> Findings:
        return compute_hierarchy(graph, PageRank(self.damping).run(graph, seed).tables["pagerank"])


@dataclass(frozen=True)
class Vitals(Analysis):
    name: ClassVar[str] = "vitals"
    tables: ClassVar[tuple[str, ...]] = ("vitals", "ranks")
    k: int = 3

    def __post_init__(self) -> None:
        require_count("-k", self.k)

    def run(self, graph: Graph, seed: int) -> Findings:
        return compute_vitals(graph, self.k, seed)


def _require_stopping_rule(tolerance: float, max_iterations: int) -> None:
    require_fraction("--tolerance", tolerance)
    require_count("--max-iterations", max_iterations)
