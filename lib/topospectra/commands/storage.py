"""The commands that fill a store and keep it up to date."""

from typing import Any, Unpack

from topospectra.commands.validation import validate_arguments
from topospectra.errors import DataError, require
from topospectra.options import (
    CAIDA,
    RETRIES,
    TIMEOUT_SECONDS,
    Date,
    IngestOptions,
    PathLike,
    Running,
    Sources,
    checked,
)
from topospectra.results.result import Result
lazy from topospectra.commands.ingesting import store_input
lazy from topospectra.commands.pipeline import run_pipeline
lazy from topospectra.commands.running import record
lazy from topospectra.commands.steps import steps_result
lazy from topospectra.commands.syncing import Sync
lazy from topospectra.files import Location
lazy from topospectra.results.findings import counted
lazy from topospectra.store.period import Period
lazy from topospectra.store.upkeep import inventory

MIN_SIZE = 0.5


@validate_arguments
def ingest(
    source: Sources,
    *,
    store: PathLike,
    dataset: str | None = None,
    date: Date | None = None,
    replace: bool = False,
    min_size: float = MIN_SIZE,
    **options: Unpack[IngestOptions],
) -> Result:
    """Store a graph, or a table of nodes, as a snapshot in Parquet, which is whole or absent.

    Other commands then read it as STORE/DATASET@DATE. Storing the same input again changes nothing.

    Args:
        store: The store's folder.
        dataset: The series that the snapshot belongs to. By default from the input's name.
        date: The snapshot's date. By default from the input's name, or else today in UTC.
        replace: Replace a snapshot that holds other data, or is damaged.
        min_size: Hold back a snapshot with less than this share of the nodes or links of the one
            before it.

    Examples:
        >>> _ = ts.ingest(nx.path_graph(3), store="store", dataset="lab", date="2025-09-01")
        >>> ts.read("store/lab@latest")
        <Graph: 3 nodes, 2 links>
    """
    given = checked(options, IngestOptions)
    return store_input(
        source, Location.of(store), dataset, date, given, replace=replace, min_size=min_size
    )


@validate_arguments
def sync(
    dataset: str,
    *,
    store: PathLike,
    source: PathLike = CAIDA,
    from_: Date | None = None,
    to: Date | None = None,
    date: Date | None = None,
    retries: int = RETRIES,
    timeout: float = TIMEOUT_SECONDS,
    min_size: float = MIN_SIZE,
    **options: Unpack[IngestOptions],
) -> Result:
    """Ingest the snapshots that a store lacks, from CAIDA or from a folder.

    It carries on past a snapshot that is missing or fails, and then raises the worst error.

    Args:
        dataset: as-rel, as-rel2 or as-org2info; with a folder as the source, any name.
        store: The store's folder.
        source: A mirror of CAIDA's datasets, or a folder whose files have dates in their names.
        from_: The first year, month or day. By default the series' first.
        to: The last year, month or day. By default the newest.
        date: Only this snapshot. In a monthly series, any day stands for its month.
        retries: How often to try a download again, waiting twice as long each time.
        timeout: Seconds of a server's silence after which a try fails.
        min_size: Hold back a snapshot with less than this share of the nodes or links of the one
            before it.
    """
    own = {"source": source, "from_": from_, "to": to, "date": date, "min_size": min_size}
    plan = planned_sync(dataset, store, retries=retries, timeout=timeout, **own, **options)
    return steps_result(record("sync", own | {"dataset": dataset, "store": store}), plan.run())


def planned_sync(dataset: str, store: PathLike, **given: Any) -> Sync:
    """Check the options of `sync`, without starting it."""
    own = {name: given.pop(name, usual) for name, usual in (sync.__kwdefaults__ or {}).items()}
    period = Period.of(own.pop("from_"), own.pop("to"), own.pop("date"))
    folders = Location.of(store), Location.of(own.pop("source"))
    return Sync(dataset, *folders, period, options=checked(given, IngestOptions), **own)


@validate_arguments
def snapshots(store: PathLike, *, verify: bool = False, clean: bool = False) -> Result:
    """List the snapshots of a store, or of STORE/DATASET.

    Args:
        verify: Check every file against its checksum. Damage is an error.
        clean: Delete the files of killed ingests, and of snapshots replaced over a day ago.
    """
    folder = Location.of(store)
    require(folder.exists(), f"{folder}: no such store")
    table = inventory(folder, verify=verify, clean=clean)
    damage = table["damage"].drop_null().to_pylist()
    summary = f"{folder} holds {counted(len(table), 'snapshot')}."
    summary += " Every file matches its checksum." * (verify and not damage)
    result = Result({"snapshots": table}, record("snapshots", {"store": store}), [summary])
    if damage:
        others = f"; {len(damage) - 1} more are damaged" * (len(damage) > 1)
        raise DataError(f"{damage[0]}{others}. Ingest the source again with --replace").with_result(
            result
        )
    return result


@validate_arguments
def run(
    pipeline: PathLike,
    *,
    date: Date | None = None,
    status: PathLike | None = None,
    **options: Unpack[Running],
) -> Result:
    """Sync a pipeline's datasets, and run its analyses on each snapshot that lacks them.

    It carries on past a step that fails, and then raises the worst error.

    Args:
        pipeline: A TOML file. See conf/pipeline.toml.
        date: Only this snapshot, for a scheduler's backfill.
        status: The file that says how the run ended. By default _status.json among the results.
    """
    return run_pipeline(Location.of(pipeline), date, status, checked(options, Running))
