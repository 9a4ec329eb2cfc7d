"""The options of measures, simulations and comparisons: their defaults and valid ranges."""

import math
from dataclasses import dataclass
from typing import ClassVar, get_args

from topospectra.commands.settings import Analysis, Spectrum
from topospectra.commands.validation import ValidatedSettings, require_count
from topospectra.errors import require
from topospectra.options import (
    DEFAULT_EIGENPAIRS,
    LINKAGES,
    ClusterChoice,
    ClusterMethod,
    Cores,
    Matrix,
    Measure,
    Process,
    UsualMeasure,
    model_names,
    require_choice,
)
lazy from topospectra.communities import clustering
lazy from topospectra.communities.local import cluster_around
lazy from topospectra.communities.task import Task, require_weight
lazy from topospectra.graph.graph import Graph
lazy from topospectra.graph.merging import undirected
lazy from topospectra.graph.partition import given_partition
lazy from topospectra.measures.measured import Request
lazy from topospectra.measures.survey import compute_measures
lazy from topospectra.results.findings import Findings
lazy from topospectra.simulation import epidemic, removal, walk
lazy from topospectra.simulation.runs import Plan

MOST_POINTS = 10_000
MAX_REGULARIZATION = 100
SPECTRAL_METHODS = ("spectral", "spectral-symmetric", "spectral-unnormalized")


@dataclass(frozen=True)
class Measures(Analysis):
    name: ClassVar[str] = "measure"
    tables: ClassVar[tuple[str, ...]] = ("measures", "nodes")
    only: tuple[Measure, ...] = ()
    also: tuple[Measure, ...] = ()
    exact: bool = False
    samples: int | None = None
    between: tuple[str, ...] = ()
    time_limit: float = 60

    def __post_init__(self) -> None:
        require_count("--samples", self.samples)
        require(not (self.exact and self.samples), "--exact and --samples exclude each other")
        require(len(self.between) in (0, 2), f"--between takes two nodes, got {list(self.between)}")
        require(self.time_limit > 0, f"--time-limit must be above 0, got {self.time_limit}")

    def run(self, graph: Graph, seed: int) -> Findings:
        required: list[Measure] = [*self.only, *self.also]
        required += ["min_cut"] if self.between else []
        request = Request(seed, self.exact, self.samples, self.between, self.time_limit)
        return compute_measures(
            graph, required, () if self.only else get_args(UsualMeasure), request
        )


@dataclass(frozen=True)
class Simulation(Analysis):
    name: ClassVar[str] = "simulate"
    tables: ClassVar[tuple[str, ...]] = ("curve", "thresholds")
    process: Process
    runs: int = 10
    points: int = 41
    infection: float | None = None
    recovery: float = 1
    duration: float = 20
    start: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_count("--runs", self.runs)
        require(
            2 <= self.points <= MOST_POINTS,
            f"--points must lie from 2 to {MOST_POINTS:,}, got {self.points}",
        )
        for name in ("infection", "recovery", "duration", "start"):
            value = getattr(self, name)
            if value != getattr(Simulation, name):
                require(self.process == "epidemic", f"--{name} is for an epidemic")
                require(
                    name == "start" or 0 < value < math.inf,
                    f"--{name} must be above 0, got {value}",
                )

    def run(self, graph: Graph, seed: int) -> Findings:
        plan = Plan(self.runs, self.points, seed)
        if self.process == "epidemic":
            outbreak = epidemic.Outbreak(self.infection, self.recovery, self.duration, self.start)
            return epidemic.epidemic(graph, plan, outbreak)
        others = {"attack": removal.attack, "percolation": removal.percolation, "walk": walk.walk}
        return others[self.process](graph, plan)


@dataclass(frozen=True)
class Cluster(Analysis):
    name: ClassVar[str] = "cluster"
    tables: ClassVar[tuple[str, ...]] = ("clusters", "quality", "bridges", "cluster_paths")
    method: tuple[ClusterChoice, ...] = ()
    k: tuple[int, ...] = ()
    partition: str | None = None
    labels: str | None = None
    around: str | None = None
    route: tuple[str, ...] = ()
    resolution: float = 1
    coordinates: tuple[str, ...] = ()
    distance: float | None = None
    regularization: float = 1

    def __post_init__(self) -> None:
        for k in self.k:
            require_count("-k", k)
        require(len(self.route) in (0, 2), f"--route takes two nodes, got {list(self.route)}")
        require(
            0 < self.resolution < math.inf, f"--resolution must be above 0, got {self.resolution}"
        )
        require(
            self.distance is None or self.distance >= 0,
            f"--distance must not be negative, got {self.distance}",
        )
        require(
            0 <= self.regularization <= MAX_REGULARIZATION,
            f"--regularization must lie from 0 to {MAX_REGULARIZATION}, got {self.regularization}",
        )
        require(not (self.k and self.distance is not None), "-k and --distance exclude each other")
        others = (self.method, self.k, self.partition, self.labels, self.route)
        require(self.around is None or not any(others), "--around takes no other option of cluster")
        require(
            not self.partition or (not self.k and self.method in ((), ("kernighan-lin",))),
            "--partition takes no -k, and no method but kernighan-lin, which refines it",
        )
        require(
            not self.k or self.method != ("label-propagation",),
            "label-propagation finds its own number of clusters: leave out -k",
        )
        for option, is_set, methods in (
            ("--resolution", self.resolution != 1, ("leiden",)),
            ("--coordinates", self.coordinates, ("kmeans", *LINKAGES)),
            ("--distance", self.distance is not None, LINKAGES),
            ("--regularization", self.regularization != 1, SPECTRAL_METHODS),
        ):
            is_used = set(methods) & set(self.methods)
            require(not is_set or is_used, f"{option} needs --method {' or '.join(methods)}")

    @property
    def methods(self) -> tuple[str, ...]:
        if "all" in self.method:
            return get_args(ClusterMethod)
        return tuple(dict.fromkeys(self.method)) or ("leiden",)

    def check(self, graph: Graph) -> None:
        super().check(graph)
        k, nodes = max(self.k, default=1), graph.node_count
        require(k <= nodes, f"-k {k} is more than the graph's {nodes:,} nodes")
        graph.require_nodes(self.route, "--route")

    def run(self, graph: Graph, seed: int) -> Findings:
        graph = undirected(graph)
        if self.around is not None:
            return cluster_around(graph, self.around, seed)
        require_weight(graph)
        truth = given_partition(graph, self.labels, "--labels", "nothing") if self.labels else None
        k = self.k[0] if self.k else None
        task = Task(
            graph,
            k,
            seed,
            self.resolution,
            self.coordinates,
            self.distance,
            regularization=self.regularization,
        )
        if self.partition:
            given = given_partition(graph, self.partition, "--partition", "group")
            if not self.method:
                outcome = clustering.judged(graph, clustering.GIVEN, given, truth)
                return clustering.describe(graph, outcome, self.route)
            task = task._replace(start=given.numbers)
        if len(self.methods) > 1 or len(self.k) > 1:
            outcome = clustering.rank_methods(self.methods, self.k or [None], task, truth)
        else:
            outcome = clustering.run_method(self.methods[0], task, truth)
        return clustering.describe(graph, outcome, self.route)


@dataclass(frozen=True)
class Comparison(ValidatedSettings):
    matrix: tuple[Matrix, ...] = ("normalized",)
    k: int = DEFAULT_EIGENPAIRS
    cores: Cores = "pruning"
    by: str | None = None
    models: tuple[str, ...] = ()
    seeds: int = 5
    traffic: bool = False
    clique: bool = False
    time_limit: float = 10

    def __post_init__(self) -> None:
        require(self.matrix, "name at least one --matrix")
        for matrix in self.matrix:
            Spectrum(self.k, matrix)
        for model in self.models:
            require_choice("--models", model.partition(":")[0], model_names())
        require_count("--seeds", self.seeds)
        Measures(time_limit=self.time_limit)
