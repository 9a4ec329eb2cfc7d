"""The options of the analyses that route: their defaults and valid ranges."""

import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from topospectra.commands.settings import Analysis, Spectrum
from topospectra.commands.validation import ValidatedSettings, require_count, require_fraction
from topospectra.errors import require
from topospectra.options import Preference, Routing, RoutingRule, TieRule, as_texts
lazy from topospectra.experiments import traffic
lazy from topospectra.experiments.linkrank import compute_linkrank
lazy from topospectra.graph.graph import Graph
lazy from topospectra.results.findings import Findings
lazy from topospectra.routing.changes import apply_changes
lazy from topospectra.routing.failures import check_sweep, fail_each_link
lazy from topospectra.routing.headline import find_headline
lazy from topospectra.routing.reach import compute_reach
lazy from topospectra.routing.request import Request
lazy from topospectra.routing.router import check_routing
lazy from topospectra.routing.stress import compute_stress
lazy from topospectra.routing.traffic_options import demand_for
lazy from topospectra.routing.whatif import compute_whatif


@dataclass(frozen=True)
class Routes(ValidatedSettings):
    routing: RoutingRule | None = "shortest"  # None is policy if there are AS relationships
    demand: str = "uniform"
    sources: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    exact: bool = False
    samples: int | None = None
    ties: TieRule = "split"
    preference: Preference = "relationship"

    def __post_init__(self) -> None:
        require_count("--samples", self.samples)
        require(not (self.exact and self.samples), "--exact and --samples exclude each other")

    @classmethod
    def taken_from(cls, options: Any, **usual: Any) -> Routes:
        """Remove the routing options from a command's, and return them."""
        given = {name: options.pop(name, None) for name in Routing.__annotations__}
        given = {name: value for name, value in given.items() if value is not None}
        given |= {name: as_texts(given[name]) for name in given.keys() & {"sources", "targets"}}
        given["demand"] = str(given.get("demand", cls.demand))
        return cls(**usual | given)

    def get_routing(self, graph: Graph) -> RoutingRule:
        return self.routing or ("policy" if graph.has_relationships else "shortest")

    def check(self, graph: Graph) -> None:
        check_routing(graph, self.get_routing(graph))

    def validate_policy_options(self, routing: RoutingRule | None) -> None:
        for name in ("ties", "preference"):
            value = getattr(self, name)
            is_used = routing == "policy" or value == getattr(Routes, name)
            require(is_used, f"--{name} {value} applies only to --routing policy, got {routing}")

    def request(self, graph: Graph, seed: int) -> Request:
        return Request(
            routing=self.get_routing(graph),
            demand=demand_for(graph, self.demand, self.sources, self.targets),
            exact=self.exact,
            samples=self.samples,
            seed=seed,
            ties=self.ties,
            preference=self.preference,
        )


@dataclass(frozen=True)
class Routed(Analysis):
    routes: Routes

    def check(self, graph: Graph) -> None:
        self.routes.check(graph)


@dataclass(frozen=True)
class Stress(Routed):
    name: ClassVar[str] = "stress"
    tables: ClassVar[tuple[str, ...]] = ("stress", "routes", "transit")
    compares_preferences: ClassVar[bool] = False
    error: float | None = None
    confidence: float = 0.95

    def __post_init__(self) -> None:
        if self.error is not None:
            require_fraction("--error", self.error)
        require_fraction("--confidence", self.confidence)
        is_sized = self.routes.exact or self.routes.samples
        require(not (self.error and is_sized), "--error excludes --exact and --samples")

    def run(self, graph: Graph, seed: int) -> Findings:
        request = self.routes.request(graph, seed)
        findings = compute_stress(graph, request, error=self.error, confidence=self.confidence)
        if self.compares_preferences and request.routing == "policy":
            findings.details["headline"] = find_headline(graph, request, findings.tables["stress"])
        return findings


class ReportedStress(Stress):
    """For `analyze`, whose report names a link that is busy under both policy preferences."""

    compares_preferences: ClassVar[bool] = True


@dataclass(frozen=True)
class OtherStress(Routed):
    """For `analyze` with relationships: policy beside shortest paths, or the other way round."""

    name: ClassVar[str] = "other_stress"
    tables: ClassVar[tuple[str, ...]] = ()

    def run(self, graph: Graph, seed: int) -> Findings:
        if not graph.has_relationships:
            return Findings({}, {}, [])
        routing: RoutingRule = "shortest" if self.routes.routing == "policy" else "policy"
        findings = ReportedStress(replace(self.routes, routing=routing)).run(graph, seed)
        return findings._replace(tables={f"{routing}_stress": findings.tables["stress"]})


@dataclass(frozen=True)
class WhatIf(Routed):
    name: ClassVar[str] = "whatif"
    tables: ClassVar[tuple[str, ...]] = ("impact", "changes", "affected")
    cut: tuple[str, ...] = ()
    fail: tuple[str, ...] = ()
    add: tuple[str, ...] = ()
    each_link: bool = False

    def __post_init__(self) -> None:
        require(
            self.cut or self.fail or self.add or self.each_link,
            "say what changes: --cut, --fail, --add or --each-link",
        )

    def run(self, graph: Graph, seed: int) -> Findings:
        request = self.routes.request(graph, seed)
        self.routes.validate_policy_options(self.routes.get_routing(graph))
        if not self.each_link:
            return compute_whatif(request, apply_changes(graph, self.cut, self.fail, self.add))
        check_sweep(graph, request)
        return fail_each_link(request, apply_changes(graph, self.cut, self.fail, self.add))


@dataclass(frozen=True)
class Reach(Routed):
    name: ClassVar[str] = "reach"
    tables: ClassVar[tuple[str, ...]] = (
        "routes",
        "neighbours",
        "dependencies",
        "captives",
        "candidates",
        "destinations",
    )
    node: str
    to: str | None = None
    candidates: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require(self.routes.routing == "policy", "reach follows --routing policy only")
        require(
            not (self.routes.sources or self.routes.samples), "reach is exact, and for --node alone"
        )

    def check(self, graph: Graph) -> None:
        """Gathering the links checks all that there is to check."""

    def run(self, graph: Graph, seed: int) -> Findings:
        request = self.routes.request(graph, seed)
        return compute_reach(graph, request, node=self.node, to=self.to, candidates=self.candidates)


@dataclass(frozen=True)
class Traffic(Routed):
    name: ClassVar[str] = "traffic"
    tables: ClassVar[tuple[str, ...]] = ("traffic", "clusters")
    partition: str | None = None
    percents: tuple[float, ...] = (0, 20, 40, 60, 80, 100)
    export: str | None = None
    max_vectors: int = 200

    def __post_init__(self) -> None:
        require(
            self.routes.demand == "uniform",
            "traffic makes its own demands, so it takes no --demand",
        )
        require(
            self.percents and all(0 <= p <= 100 for p in self.percents),
            f"--percents must lie from 0 to 100, got {list(self.percents)}",
        )
        self.routes.validate_policy_options(self.routes.routing)
        require_count("--max-vectors", self.max_vectors, minimum=2)
        is_pattern = not self.export or re.fullmatch(
            r"int(ra|er)cluster:(100|\d?\d(\.\d+)?)", self.export
        )
        require(
            is_pattern,
            f"--export takes a pattern and percentage such as intracluster:60, got {self.export}",
        )

    def run(self, graph: Graph, seed: int) -> Findings:
        request = self.routes.request(graph, seed)
        if self.partition:
            clusters = traffic.given_clusters(graph, self.partition)
        else:
            clusters = traffic.spectral_clusters(graph, self.max_vectors, Spectrum().solving(seed))
        pattern, _, percent = (self.export or "").partition(":")
        export = (pattern, float(percent)) if self.export else None
        return traffic.compute_traffic(
            graph, request, clusters, percents=sorted(self.percents), export=export
        )


@dataclass(frozen=True)
class LinkRank(Routed):
    name: ClassVar[str] = "linkrank"
    tables: ClassVar[tuple[str, ...]] = ("links", "singular_values", "link_groups")
    k: int | None = None
    tolerance: float = 1e-8

    def __post_init__(self) -> None:
        require(self.routes.routing == "single", "linkrank follows --routing single only")
        require(
            self.routes.demand == "uniform",
            "linkrank assumes nothing of the traffic, so it takes no --demand",
        )
        self.routes.validate_policy_options(self.routes.routing)
        require_count("-k", self.k)
        require_fraction("--tolerance", self.tolerance)

    def run(self, graph: Graph, seed: int) -> Findings:
        return compute_linkrank(
            graph, self.routes.request(graph, seed), k=self.k, tolerance=self.tolerance
        )
