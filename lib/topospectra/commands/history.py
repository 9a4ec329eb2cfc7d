"""The commands that take several graphs."""

from collections.abc import Sequence
from typing import Unpack

from topospectra import progress
from topospectra.commands.analyses import GraphLike, run_on
from topospectra.commands.settings import SEED, PageRank, Vitals
from topospectra.commands.study_settings import Comparison
from topospectra.commands.validation import validate_arguments
from topospectra.options import (
    Cores,
    Date,
    GraphOptions,
    Matrix,
    Nodes,
    Options,
    Sources,
    as_list,
    as_texts,
    checked,
    pick,
)
from topospectra.results.result import Result
lazy from topospectra.commands import series
lazy from topospectra.commands.comparing import run_comparison
lazy from topospectra.commands.destination import Destination
lazy from topospectra.commands.series import run_diff
lazy from topospectra.store.period import Period


def diff(
    before: GraphLike,
    after: GraphLike,
    *,
    damping: float = PageRank.damping,
    **options: Unpack[Options],
) -> Result:
    """List the links that came, went or changed relationship, and the largest moves in rank.

    Reading options and views apply to both graphs. Weights and lengths are not compared.

    Args:
        damping: That of the PageRank by which nodes are ranked.

    Examples:
        >>> ts.diff(nx.path_graph(3), nx.cycle_graph(3)).to_dict("links")
        {(0, 2): 'added'}
    """
    return run_diff(before, after, PageRank(damping), checked(options, Options))


@validate_arguments
def trend(
    graphs: Sources,
    *,
    nodes: Nodes = (),
    from_: Date | None = None,
    to: Date | None = None,
    k: int = Vitals.k,
    seed: int = SEED,
    **options: Unpack[Options],
) -> Result:
    """Follow size, exponents, core, top eigenvalues and some nodes' ranks over the snapshots.

    It makes the figure trend.svg, in which missing snapshots are gaps.

    Args:
        nodes: The nodes whose rank by PageRank to follow. By default the latest top five.
        from_: The first year, month or day.
        to: The last year, month or day.
        k: How many eigenvalues of the adjacency and normalized matrices.
        seed: Fixes the starting vectors.
    """
    given, results = checked(options, Options), {}
    Destination("trend", ("trend", "ranks"), given)
    for date, graph in series.dated_graphs(graphs, Period.of(from_, to)).items():
        with progress.task(date):
            results[date] = vitals(graph, k=k, seed=seed, **pick(given, GraphOptions))
    return series.deliver_trend(results, as_texts(nodes), series.title_of(graphs), given | {"k": k})


@validate_arguments
def compare(
    graphs: GraphLike | Sequence[GraphLike],
    *,
    models: Sequence[str] | str = Comparison.models,
    seeds: int = Comparison.seeds,
    by: str | None = Comparison.by,
    cores: Cores = Comparison.cores,
    matrix: Sequence[Matrix] | Matrix = Comparison.matrix,
    k: int = Comparison.k,
    traffic: bool = Comparison.traffic,
    clique: bool = Comparison.clique,
    time_limit: float = Comparison.time_limit,
    seed: int = SEED,
    **options: Unpack[Options],
) -> Result:
    """Set graphs, their cores, their parts and models of them side by side, and rank the fit.

    It overlays their degrees, hops and spectra, and ranks the others by distance from the first.

    Args:
        models: Also generate these, fitted to the first graph. Parameters may follow a name, as in
            brite:attachment=combined:beta=0.1.
        seeds: How many graphs of each model.
        by: Split each graph by this column of its node data, such as continent.
        cores: The core of each is its 3-core, or levels 1 to 4 of its hierarchy.
        matrix: One or more, as for spectrum.
        k: How many eigenvalues.
        traffic: Also run the traffic experiment on each.
        clique: Also time the search for the largest clique.
        time_limit: Seconds for each of those searches.
        seed: The first of the models' seeds. It also fixes the starting vectors.
    """
    settings = Comparison(
        tuple(as_list(matrix)), k, cores, by, as_texts(models), seeds, traffic, clique, time_limit
    )
    return run_comparison(graphs, settings, seed, checked(options, Options))


def vitals(
    graph: GraphLike, *, k: int = Vitals.k, seed: int = SEED, **options: Unpack[Options]
) -> Result:
    """Find what `trend` needs of one snapshot."""
    return run_on("vitals", graph, [Vitals(k)], seed, options)
