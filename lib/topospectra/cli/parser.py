"""Commands and options, taken from the public functions so that the two cannot drift apart."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args, get_type_hints

from cyclopts import App, Group, Parameter

from topospectra import options
from topospectra.commands import analyses, data, history, routing, spark, storage, studies
from topospectra.version import __version__

EXAMPLES: dict[Callable[..., Any], list[str]] = {
    analyses.analyze: [
        "20250901.as-rel2.txt.bz2 --out out/",
        "'parts/*.csv.gz' --directed --core 3 --out out/",
    ],
    analyses.degrees: ["edges.txt --out out/", "edges.txt --bootstrap 1000 --out out/"],
    analyses.pagerank: [
        "edges.csv --directed --out out/",
        "store/as-rel2@latest --personalize 3356 174 --out out/",
        "edges.csv --personalize a=0.9 b=0.1",
    ],
    analyses.spectrum: ["as-rel.txt -k 100 --matrix similarity --out out/"],
    analyses.hierarchy: ["as-rel.txt --out out/"],
    routing.stress: [
        "edges.txt --exact --out out/",
        "as-rel.txt --routing policy --out out/",
        "backbone.csv --routing ecmp --length km --demand demand.csv",
    ],
    routing.whatif: [
        "as-rel.txt --routing policy --cut 174,3356 --out out/",
        "backbone.csv --routing ecmp --each-link --out out/",
    ],
    routing.reach: ["as-rel.txt --node 5408 --to 15169 --out out/"],
    routing.traffic: ["as-rel.txt --core 3 --out out/"],
    routing.linkrank: ["as-rel.txt --levels 1-2 -k 10 --out out/"],
    studies.measure: ["edges.txt --out out/", "edges.txt --only cores clique --out out/"],
    studies.simulate: ["attack edges.txt --out out/", "epidemic edges.txt --infection 0.1"],
    studies.cluster: [
        "edges.txt --out out/",
        "karate.gml --method girvan-newman -k 4 --route 17 26",
        "football.gml --method all -k 8 10 12 --labels value --out out/",
        "edges.txt --around 42",
    ],
    history.compare: [
        "as-rel.txt --models inet plrg glp --out out/",
        "store/as-rel@latest --by continent --out out/",
    ],
    history.diff: ["store/as-rel@2025-08-01 store/as-rel@2025-09-01 --out out/"],
    history.trend: ["store/as-rel --from 2010 --nodes 3356 6939 --out out/"],
    storage.ingest: [
        "20250901.as-rel2.txt.bz2 --store store/",
        "parts/ --store store/ --dataset routers --date 2025-09-01",
    ],
    storage.sync: [
        "as-rel2 --store store/ --from 2024-01",
        "routers --store store/ --source incoming/",
    ],
    storage.snapshots: ["store/ --verify"],
    storage.run: ["pipeline.toml", "pipeline.toml --date 2025-09-01"],
    data.infer: ["rib.bz2 --reference as-rel.txt --out out/"],
    data.export: ["store/as-rel@latest --where country=GR --out greece.graphml"],
    data.generate: [
        "internet --out sample.txt",
        "glp --like as-rel.txt --out glp.txt",
        "watts-strogatz --nodes 100000 -p k=3 p=0.05 --out ring.parquet",
    ],
    data.generators: ["", "transit-stub"],
    spark.doctor: ["--engine local", "--master yarn --work-dir s3://bucket/work"],
}

# The headings of the help, each at its first command.
_FAMILIES: dict[Callable[..., Any], str] = {
    analyses.analyze: "Structure",
    routing.stress: "Routing",
    studies.measure: "Measures and communities",
    history.compare: "Several graphs",
    storage.ingest: "Store and schedule",
    data.infer: "Making graphs",
    spark.doctor: "Set-up",
}
_COMPLETION = 'Example: `eval "$(topospectra completion bash)"`'
_JSON = Parameter(help="Print one JSON object, for scripts.", show_default=False)
_GRAPH = "A file, a folder or glob of part files, a URL, or a snapshot STORE/DATASET@DATE."
_SEVERAL = Parameter(consume_multiple=1, show_default=False)
_WORDS = Annotated[list[str], _SEVERAL]
# Where Python takes several types, the command line takes text.
_TYPES: dict[str, Any] = {
    "graph": Annotated[list[str], Parameter(help=_GRAPH)],
    **dict.fromkeys(("before", "after"), Annotated[str, Parameter(help=_GRAPH)]),
    "graphs": Annotated[
        list[str], Parameter(help="STORE/DATASET, or snapshots or files, each a graph.")
    ],
    "routes": Annotated[list[str], Parameter(help="MRT files, or their text from bgpdump -m.")],
    "ingest.source": Annotated[list[str], Parameter(help="Files, folders, globs or URLs.")],
    **dict.fromkeys(("only", "also"), Annotated[list[options.Measure], _SEVERAL]),
    "parameters": Annotated[list[str], _SEVERAL, Parameter(name=["--parameters", "-p"])],
    **dict.fromkeys(("between", "models", "route", "start"), _WORDS),
    "cluster.method": Annotated[list[options.ClusterChoice], _SEVERAL],
    "cluster.k": Annotated[list[int], _SEVERAL, Parameter(name="-k")],
    "coordinates": _WORDS,
    **dict.fromkeys(("around", "labels"), str | None),
    "k": Annotated[int | None, Parameter(name="-k")],
    **dict.fromkeys(("nodes", "personalize", "route_servers", "inside"), _WORDS),
    **dict.fromkeys(("add", "candidates", "cut", "fail", "sources", "targets"), _WORDS),
    "compare.matrix": Annotated[list[options.Matrix], Parameter(consume_multiple=1)],
    "percents": Annotated[list[float], Parameter(consume_multiple=1)],
    **dict.fromkeys(("demand", "like", "node", "partition"), str | None),
    **dict.fromkeys(("node_data", "where"), list[str]),
    "generate.nodes": int | None,
    **dict.fromkeys(("columns", "date", "from_", "memory", "to"), str | None),
    **dict.fromkeys(("keep", "out", "overrides", "pipeline", "reference"), str | None),
    **dict.fromkeys(("source", "status", "store", "work_dir"), str | None),
    "export.to": options.ExportFormat | None,
}
_GROUPS = {group: Group.create_ordered(group.__name__) for group in options.GROUPS}


def build_parser() -> App:
    app = App(
        name="topospectra",
        help="Degrees, PageRank, eigenvectors and link stress of large graphs.",
        help_epilogue=_examples(data.generate, analyses.analyze),
        version=__version__,
        default_parameter=Parameter(negative=()),
        help_format="markdown",
        group_arguments=Group("Arguments", sort_key=0),
        group_parameters=Group("Options", sort_key=1),
    )
    groups = {first: Group.create_ordered(name) for first, name in _FAMILIES.items()}
    group = None
    for position, function in enumerate(EXAMPLES):
        group = groups.get(function, group)
        command = _as_command(function)
        app.command(command, help_epilogue=_examples(function), sort_key=position, group=group)

    @app.command(group=group, sort_key=len(EXAMPLES), help_epilogue=_COMPLETION)
    def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
        """Print the script that lets a shell complete commands and options."""
        print(app.generate_completion(shell=shell))

    return app


def _examples(*functions: Callable[..., Any]) -> str:
    calls = [f"{function.__name__} {line}" for function in functions for line in EXAMPLES[function]]
    lines = [f"`topospectra {call.strip()}`" for call in calls]
    return "  \n".join(["Examples:", *lines])


def _as_command(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give the function a signature in which each shared option is spelled out, in its group."""
    parameters, accepted = [], {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            accepted = get_args(parameter.annotation)[0].__annotations__
            continue
        kind = _TYPES.get(f"{function.__name__}.{name}", _TYPES.get(name, parameter.annotation))
        place = (
            parameter.KEYWORD_ONLY
            if parameter.kind is parameter.KEYWORD_ONLY
            else parameter.POSITIONAL_ONLY
        )
        parameters.append(parameter.replace(annotation=kind, kind=place))
    for group, heading in _GROUPS.items():
        for name, hint in get_type_hints(group, include_extras=True).items():
            if name in accepted:
                kind, text = get_args(hint)
                shown = Parameter(help=text, group=heading, show_default=False)
                annotation = Annotated[_TYPES.get(name, kind) | None, shown]  # type: ignore[valid-type]
                parameters.append(
                    inspect.Parameter(
                        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
                    )
                )
    flag = Annotated[bool, _JSON]
    parameters.append(
        inspect.Parameter("json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=flag)
    )

    def command(*arguments: Any, json: bool = False, **keywords: Any) -> Any:
        return function(*arguments, **keywords)

    command.__name__, command.__doc__ = function.__name__, function.__doc__
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
