"""Check that the product still has every entry of released_interface.txt.

The product may gain entries. It may lose or change one only if the "Unreleased" section of
CHANGELOG.md has that entry's name in backticks, which the failure message prints.

To pin new entries, add any new command or mode to CASES and run this file:

    python tests/test_released_interface.py

That also drops the entries that the changelog accounts for, so run it before each release.
This file uses public names only, so that it holds across any refactoring.
"""

import annotationlib
import contextlib
import inspect
import io
import json
import os
import re
import shlex
import sys
import tempfile
import textwrap
import typing
from collections import defaultdict
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

import networkx as nx
import pyarrow.parquet as pq
import pytest

import topospectra as ts

PINNED_PATH = Path(__file__).resolve().with_name("released_interface.txt")
CHANGELOG_PATH = Path(__file__).resolve().parents[1] / "CHANGELOG.md"
PINNED_HEADER = """\
# The released interface, written and checked by test_released_interface.py.
# A section lists scopes: cases of that test, Python names (ts.NAME) and help pages (help.COMMAND).
# Each of its lines is "subject: entries", and holds in all of those scopes.
# "stress*" is the case stress and every stress-MODE, and "all" is every case.
"""

# Command lines by case name. Each runs with --json, and OUT stands for a new path.
CASES = {
    "analyze": "analyze club.txt -k 4 --out OUT",
    "analyze-relationships": "analyze as-rel.txt -k 4 --node-data nodes.csv --out OUT",
    "analyze-policy": "analyze as-rel.txt -k 4 --routing policy --samples 4 --out OUT",
    "degrees": "degrees club.txt --bootstrap 2 --out OUT",
    "degrees-directed": "degrees club.txt --directed --out OUT",
    "degrees-relationships": "degrees as-rel.txt --overrides overrides.txt --out OUT",
    "degrees-node-data": "degrees as-rel.txt --node-data nodes.csv --out OUT",
    "degrees-views": "degrees as-rel.txt --node-data nodes.csv --keep keep.txt --where country=GR "
    "--levels 1-5 --core 1 --largest-component --out OUT",
    "degrees-rejects": "degrees malformed.txt --max-rejects 2 --out OUT",
    "degrees-bgp": "degrees routes.txt --out OUT",
    "degrees-snapshot": "degrees store/as-rel@latest --out OUT",
    "degrees-csv": "degrees club.txt --format csv --out OUT",
    "pagerank": "pagerank club.txt --out OUT",
    "pagerank-iterations": "pagerank club.txt --directed --iterations 3 --personalize 1 --out OUT",
    "spectrum": "spectrum club.txt -k 4 --out OUT",
    "spectrum-stars": "spectrum club.txt -k 4 --matrix adjacency --stars --out OUT",
    "spectrum-laplacian": "spectrum club.txt -k 4 --matrix laplacian --out OUT",
    "spectrum-similarity": "spectrum as-rel.txt -k 4 --matrix similarity --node-data nodes.csv "
    "--out OUT",
    "spectrum-inside": "spectrum club.txt -k 2 --inside 2:positive --out OUT",
    "hierarchy": "hierarchy as-rel.txt --out OUT",
    "stress": "stress club.txt --out OUT",
    "stress-directed": "stress club.txt --directed --routing single --out OUT",
    "stress-estimate": "stress club.txt --samples 4 --out OUT",
    "stress-error": "stress grid.txt --error 0.5 --out OUT",
    "stress-capacities": "stress backbone.csv --routing ecmp --demand demand.csv --out OUT",
    "stress-parallel": "stress parallel.csv --routing ecmp --out OUT",
    "stress-circuits": "stress circuits.csv --routing ecmp --out OUT",
    "whatif-circuits": "whatif circuits.csv --cut L1 --out OUT",
    "whatif-each-circuit": "whatif circuits.csv --each-link --out OUT",
    "stress-policy": "stress as-rel.txt --routing policy --node-data nodes.csv --out OUT",
    "stress-policy-estimate": "stress as-rel.txt --routing policy --samples 4 --out OUT",
    "whatif": "whatif club.txt --cut 1,2 --fail 5 --add 1,34 --out OUT",
    "whatif-estimate": "whatif club.txt --cut 1,2 --samples 4 --out OUT",
    "whatif-capacities": "whatif backbone.csv --cut A,B --demand demand.csv --out OUT",
    "whatif-policy": "whatif as-rel.txt --routing policy --cut 1,2 --node-data nodes.csv --out OUT",
    "whatif-each-link": "whatif club.txt --each-link --out OUT",
    "whatif-each-link-estimate": "whatif club.txt --each-link --samples 4 --out OUT",
    "whatif-each-link-capacities": "whatif backbone.csv --each-link --routing ecmp --out OUT",
    "whatif-each-link-parallel": "whatif parallel.csv --each-link --routing ecmp --out OUT",
    "reach": "reach as-rel.txt --node 4 --to 30 --out OUT",
    "reach-demand": "reach as-rel.txt --node 4 --demand gravity --node-data nodes.csv --out OUT",
    "traffic": "traffic club.txt --export intracluster:60 --out OUT",
    "traffic-estimate": "traffic club.txt --partition groups.csv --samples 4 --out OUT",
    "linkrank": "linkrank club.txt -k 2 --out OUT",
    "linkrank-estimate": "linkrank club.txt -k 2 --samples 4 --out OUT",
    "measure": "measure club.txt --also clique colouring spanning_tree --out OUT",
    "measure-directed": "measure club.txt --directed --out OUT",
    "measure-estimate": "measure club.txt --only distances --samples 4 --between 1 34 --out OUT",
    "simulate-attack": "simulate attack club.txt --runs 2 --out OUT",
    "simulate-percolation": "simulate percolation club.txt --runs 2 --out OUT",
    "simulate-epidemic": "simulate epidemic club.txt --runs 2 --out OUT",
    "simulate-walk": "simulate walk club.txt --runs 2 --out OUT",
    "cluster": "cluster club.txt --labels groups.csv --route 1 34 --out OUT",
    "cluster-girvan-newman": "cluster club.txt --method girvan-newman -k 2 --out OUT",
    "cluster-linkage": "cluster club.txt --method average -k 2 --out OUT",
    "cluster-spectral": "cluster club.txt --method spectral --out OUT",
    "cluster-all": "cluster club.txt --method all -k 2 3 --labels groups.csv --out OUT",
    "cluster-partition": "cluster club.txt --partition groups.csv --out OUT",
    "cluster-around": "cluster club.txt --around 1 --out OUT",
    "compare": "compare club.txt --models gnm --seeds 2 -k 3 --traffic --clique --out OUT",
    "compare-by": "compare as-rel.txt --node-data nodes.csv --by country -k 3 --out OUT",
    "diff": "diff store/as-rel@2025-01-01 store/as-rel@2025-02-01 --node-data nodes.csv --out OUT",
    "trend": "trend store/as-rel -k 2 --out OUT",
    "infer": "infer routes.txt --reference as-rel.txt --out OUT",
    "export": "export as-rel.txt --to parquet --out OUT",
    "generate": "generate gnm --nodes 20 --degree 3 --out OUT",
    "generators": "generators",
    "generators-model": "generators gnm",
    "ingest": "ingest as-rel.txt --store OUT --dataset lab --date 2025-01-01",
    "ingest-node-data": "ingest nodes.csv --input-format nodes --store OUT --dataset names",
    "sync": "sync lab --source incoming --store OUT",
    "snapshots": "snapshots store --verify",
    "run": "run pipeline.toml",
    "run-failed": "run missing.toml --status failed/status.json",
    "doctor": "doctor --engine local",
    "usage-error": "degrees club.txt --no-such-option",
    "data-error": "degrees missing.txt",
}
COMMANDS = {line.split()[0] for line in CASES.values()} | {"completion"}
GROUPS = ["python", "help", *CASES]
# Cases that do not succeed, and their exit codes.
EXIT_CODES = {"run-failed": 2, "usage-error": 2, "data-error": 3}
# Cases that write to a path of their own instead of OUT.
OUTPUT_PATHS = {"run": "results", "run-failed": "failed"}
# JSON objects whose keys are file names, not part of the interface.
OPAQUE_KEYS = {"manifest.files"}
GRAPH_MEMBERS = ("ids", "close", "__enter__", "__exit__")
# Result.draw is a hook between internal modules.
INTERNAL_RESULT_MEMBERS = {"draw"}

PIPELINE = """
store = "pipeline-store"
results = "results"
[datasets.lab]
source = "incoming"
[analyses.degrees]
[trend]
nodes = [1]
"""


class Entry(typing.NamedTuple):
    scope: str
    subject: str
    item: str  # NAME, or NAME=VALUE for a type, a default or a position

    def format_name(self):
        """Return the name by which the changelog refers to this entry."""
        name = self.item.partition("=")[0]
        kind, _, owner = self.subject.partition(" ")
        prefix, _, command = self.scope.partition(".")
        if prefix == "ts":
            return f"ts.{command}({name})" if kind in ("keywords", "signature") else f"ts.{name}"
        if prefix == "help":
            return f"{command} {owner} {name}" if owner else f"{command} {name}"
        return f"{owner}.{name}" if owner else f"{kind}:{name}"


def write_inputs(directory):
    as_links = ["1|2|0", "1|3|0", "2|3|0", "4|5|0", "6|7|2"]
    as_links += [f"{node % 3 + 1}|{node}|-1" for node in range(4, 10)]
    as_links += [f"{node % 6 + 4}|{node}|-1" for node in range(10, 40)]
    as_links += [f"{(node + 1) % 6 + 4}|{node}|-1" for node in range(10, 40, 3)]
    backbone = ["src,dst,length,capacity", "A,B,1,10", "B,C,1,10", "C,A,3,40", "C,D,1,10"]
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(25, 25))
    paths = ["10 8 3 1 6 14", "11 9 1 2 4 12", "13 5 4 18", "12 4 2 3 5 13"]
    files = {
        "club.txt": [f"{src + 1} {dst + 1}" for src, dst in nx.karate_club_graph().edges],
        "grid.txt": [f"{src} {dst}" for src, dst in grid.edges],
        "groups.csv": ["node,group", *(f"{node},{node // 18}" for node in range(1, 35))],
        "as-rel.txt": as_links,
        "nodes.csv": [
            "asn,name,country",
            *(f"{node},Net{node},{'DE' if node % 4 == 0 else 'GR'}" for node in range(1, 40)),
        ],
        "keep.txt": map(str, range(1, 30)),
        "overrides.txt": ["4 6 peer"],
        "backbone.csv": backbone,
        "circuits.csv": [
            "link_id,src,dst,length,reverse_length,capacity,srlg",
            *("L1,A,B,1,2,10G,north", "L2,A,B,3,3,40G,south", "L3,B,C,1,1,10G,north"),
        ],
        "parallel.csv": [*backbone, "A,B,1,10"],
        "demand.csv": ["src,dst,traffic", "A,C,4", "D,B,2"],
        "malformed.txt": ["1 2", "2 3", "3 1", "3 3", "1 2", "4", "3 4"],
        "routes.txt": [f"TABLE_DUMP2|1|B|10.0.0.1|1|10.0.0.0/8|{path}|IGP" for path in paths],
        "incoming/20250101.txt": as_links,
        "incoming/20250201.txt": [*as_links[1:], "1|2|-1", "9|40|-1"],
        "pipeline.toml": [PIPELINE],
    }
    (directory / "incoming").mkdir()
    for name, lines in files.items():
        (directory / name).write_text("".join(f"{line}\n" for line in lines))
    ts.sync("as-rel", store=directory / "store", source=directory / "incoming")


def run_command_line(arguments):
    """Call the installed console script in this process. Return its exit code and stdout."""
    main = entry_points(group="console_scripts")["topospectra"].load()
    # A wide terminal keeps each option's help on one line.
    with contextlib.redirect_stdout(io.StringIO()) as stdout, patch.dict(os.environ, COLUMNS="999"):
        try:
            exit_code = main(arguments)
        except SystemExit as error:
            exit_code = error.code
    return exit_code, stdout.getvalue()


def list_keys(value, prefix=""):
    """Yield the dotted path of every key in a JSON value. A list adds nothing to the path."""
    if isinstance(value, list):
        for element in value:
            yield from list_keys(element, prefix)
    elif isinstance(value, dict):
        for key, child in value.items():
            path = prefix + key.replace(" ", "_")
            yield path
            if path not in OPAQUE_KEYS:
                yield from list_keys(child, f"{path}.")


def observe_table(name, table):
    for field in table.schema:
        # A column of nulls alone has no type to keep.
        suffix = "" if field.type == "null" else f"={field.type}".replace(" ", "")
        yield f"columns {name}", field.name + suffix
    # Result.to_dict takes its keys and its default value by position.
    key_count = 2 if table.column_names[:2] == ["src", "dst"] else 1
    for index, column in enumerate(table.column_names[: key_count + 1]):
        yield f"positions {name}", f"{column}={index}"
    if table.column_names == ["name", "value"]:
        yield from ((f"rows {name}", row_name) for row_name in table["name"].to_pylist())


def observe_files(directory):
    for path in sorted(path for path in directory.rglob("*") if path.is_file()):
        relative_path = path.relative_to(directory)
        yield "files", relative_path.as_posix()
        if path.suffix == ".parquet":
            name = relative_path.parts[1] if path.name.startswith("part-") else path.stem
            yield from observe_table(name, pq.ParquetFile(path).read())
        elif path.name == "run.json" or path.name.endswith("status.json"):
            subject = "run.json" if path.name == "run.json" else "status"
            yield from ((subject, key) for key in list_keys(json.loads(path.read_text())))


def observe_case(case):
    output_path = Path(OUTPUT_PATHS.get(case, f"out-{case}"))
    arguments = shlex.split(CASES[case].replace("OUT", output_path.name))
    exit_code, stdout = run_command_line([*arguments, "--json"])
    printed = json.loads(stdout)
    assert exit_code == printed["exit_code"] == EXIT_CODES.get(case, 0), (case, printed["error"])
    yield from (("json", key) for key in printed)
    if (output_path / "run.json").exists():
        assert printed["run"].keys() >= json.loads((output_path / "run.json").read_text()).keys()
    else:
        yield from (("run.json", key) for key in list_keys(printed.get("run")))
    for name, table in printed.get("tables", {}).items():
        yield "tables", name
        yield from (("json", f"tables.{key}") for key in table)
        if not (output_path / f"{name}.parquet").exists():
            yield from ((f"columns {name}", key) for row in table["rows"] for key in row)
    if output_path.is_file():
        yield from observe_table(arguments[0], pq.ParquetFile(output_path).read())
    elif "--store" not in arguments:  # tests/store holds the store's layout to its fixtures
        yield from observe_files(output_path)


def observe_signature(function):
    signature = inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)
    parameters = [item for name, item in signature.parameters.items() if name != "self"]
    required_names = []
    for index, parameter in enumerate(parameters):
        if parameter.kind is parameter.VAR_KEYWORD:
            [options] = typing.get_args(parameter.annotation)
            yield from (("keywords", name) for name in options.__optional_keys__)
            continue
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield "keywords", parameter.name
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield "signature positions", f"{parameter.name}={index}"
        if parameter.default is parameter.empty:
            required_names.append(parameter.name)
        else:
            default = repr(parameter.default).replace(" ", "")
            yield "signature defaults", f"{parameter.name}={default}"
    # One entry, so that a new required parameter counts as a change.
    yield "signature", f"required={','.join(required_names)}"


def observe_python():
    """Yield the entries of the exported names, of Result and of a graph."""
    functions = {}
    for name in ts.__all__:
        value = getattr(ts, name)
        yield Entry("ts", "exports", name)
        if inspect.isfunction(value):
            functions[name] = value
        elif inspect.isclass(value) and issubclass(value, Exception):
            bases = [base.__name__ for base in value.__mro__[1:] if base.__name__ in ts.__all__]
            yield from (Entry("ts", "bases", f"{name}={base}") for base in bases)
    with ts.read("club.txt") as graph:
        members = [name for name in GRAPH_MEMBERS if hasattr(graph, name)]
        yield from (Entry("ts", "members", f"Graph.{name}") for name in members)
        result = ts.degrees(graph)
    # No command saves these tables, so only Python shows their types.
    tables = {
        "to_arrow": ts.to_arrow(ts.read("backbone.csv")),
        **ts.snapshots("store"),
        **ts.sync("as-rel", store="store", source="incoming"),
        **ts.doctor(engine="local"),
        **ts.generators(),
        **ts.generators("gnm"),
    }
    for name, table in tables.items():
        yield from (Entry("python", *pair) for pair in observe_table(name, table))
    for name in set(dir(result)) - INTERNAL_RESULT_MEMBERS:
        if not name.startswith("_") or name == "_repr_html_":
            yield Entry("ts", "members", f"Result.{name}")
            if inspect.isfunction(vars(ts.Result).get(name)):
                functions[f"Result.{name}"] = getattr(ts.Result, name)
    for name, function in functions.items():
        yield from (Entry(f"ts.{name}", *pair) for pair in observe_signature(function))
    for model in ts.generators()["models"][0].to_pylist():
        parameters = ts.generators(model)["parameters"][0].to_pylist()
        yield from (Entry("python", f"parameters {model}", name) for name in parameters)


def observe_help():
    """Yield each command's options and their choices, as --help lists them."""
    for command in COMMANDS:
        _, stdout = run_command_line([command, "--help"])
        for line in re.sub(r"\x1b\[[\d;]*m", "", stdout).splitlines():
            if match := re.match(r"[│|][ *]+((?:(?:--?[a-z][\w-]*|[A-Z_]+) )+)", line):
                names = match[1].split()
                options = [name for name in names if name.startswith("-")]
                yield from (Entry(f"help.{command}", "options", option) for option in options)
                for choices in re.findall(r"\[choices: ([^]]*)]", line):
                    subject = f"choices {(options or names)[0]}"
                    yield from (Entry(f"help.{command}", subject, c) for c in choices.split(", "))


def observe_group(group):
    """Return the entries of "python", "help" or a case. The inputs are in the working directory."""
    if group in CASES:
        return {Entry(group, *pair) for pair in observe_case(group)}
    return set({"python": observe_python, "help": observe_help}[group]())


def get_group(entry):
    prefix = entry.scope.partition(".")[0]
    return "python" if prefix == "ts" else prefix


def select_family(cases, family):
    return {case for case in cases if case.partition("-")[0] == family}


def parse_scopes(text, cases):
    if text.startswith("all"):
        return cases - parse_scopes(text.partition("except")[2], cases)
    scopes = set()
    for word in text.split():
        scopes |= select_family(cases, word[:-1]) if word.endswith("*") else {word}
    return scopes


def format_scopes(scopes):
    if len(scopes) > len(CASES) / 2:
        return f"all except {format_scopes(CASES.keys() - scopes)}".removesuffix(" except ")
    words = set(scopes)
    for family in COMMANDS:
        if len(cases := select_family(CASES, family)) > 1 and cases <= words:
            words = words - cases | {f"{family}*"}
    return " ".join(sorted(words))


def parse_entries(text):
    entries = set()
    for line in re.sub(r"\n +", " ", text).splitlines():
        subject, _, items = line.partition(": ")
        if subject == "cases":
            # Not CASES, so that a case that is not pinned yet inherits no entries.
            cases = set(items.split())
        elif line.startswith("["):
            scopes = parse_scopes(line.strip("[]"), cases)
        elif line and not line.startswith("#"):
            entries |= {Entry(scope, subject, item) for scope in scopes for item in items.split()}
    return entries


def format_entries(entries):
    """Write each item once, in the section for exactly the scopes that have it."""
    scopes_by_item = defaultdict(list)
    for scope, subject, item in sorted(entries):
        scopes_by_item[subject, item].append(scope)
    sections = defaultdict(lambda: defaultdict(list))
    for (subject, item), scopes in sorted(scopes_by_item.items()):
        sections[tuple(scopes)][subject].append(item)
    lines = ["", f"cases: {' '.join(sorted(CASES))}"]
    for scopes, subjects in sorted(sections.items()):
        lines += ["", f"[{format_scopes(set(scopes))}]"]
        lines += [f"{subject}: {' '.join(items)}" for subject, items in subjects.items()]
    wrapper = textwrap.TextWrapper(
        100, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return PINNED_HEADER + "".join(f"{wrapper.fill(line)}\n" for line in lines)


def find_lost(expected, actual):
    """Return the expected entries that are gone. One without a value matches any value."""
    names = {entry._replace(item=entry.item.partition("=")[0]) for entry in actual}
    return expected - actual - names


def find_unannounced(lost_entries, changelog):
    """Return the lost entries that the changelog's Unreleased section does not name."""
    section = re.search(r"(?ms)^## Unreleased$(.*?)(?=^## |\Z)", changelog)
    names = set(re.findall(r"`([^`\n]+)`", section[1] if section else ""))

    def is_announced(entry):
        name = entry.format_name()
        # The name of a JSON key also covers the keys below it.
        if entry.subject in ("run.json", "status", "json"):
            return any(f"{name}.".startswith(f"{parent}.") for parent in names if ":" in parent)
        return name in names

    return sorted(entry for entry in lost_entries if not is_announced(entry))


def format_failure(entries):
    lines = [f"`{entry.format_name()}`  ({' | '.join(entry)})" for entry in entries]
    return "\n".join(['Restore these, or name them under "Unreleased" in CHANGELOG.md:', *lines])


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("released")
    write_inputs(directory)
    return directory


@pytest.fixture(scope="module")
def pinned_entries():
    return parse_entries(PINNED_PATH.read_text())


@pytest.mark.parametrize("group", GROUPS)
def test_released_entries_remain(group, pinned_entries, input_directory, monkeypatch):
    monkeypatch.chdir(input_directory)
    expected = {entry for entry in pinned_entries if get_group(entry) == group}
    assert expected, f"nothing is pinned for {group}: run python {__file__}"
    lost_entries = find_lost(expected, observe_group(group))
    unannounced = find_unannounced(lost_entries, CHANGELOG_PATH.read_text())
    assert not unannounced, format_failure(unannounced)


def test_every_pinned_case_still_runs(pinned_entries):
    assert {get_group(entry) for entry in pinned_entries} <= set(GROUPS)


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        (Entry("stress", "columns stress", "share=double"), "stress.share"),
        (Entry("stress", "tables", "transit"), "tables:transit"),
        (Entry("stress", "files", "transit.parquet"), "files:transit.parquet"),
        (Entry("stress", "run.json", "stress.exact"), "run.json:stress.exact"),
        (Entry("stress", "run.json", "stress.bound.error"), "run.json:stress.bound"),
        (Entry("ts.stress", "signature defaults", "seed=0"), "ts.stress(seed)"),
        (Entry("ts", "exports", "stress"), "ts.stress"),
        (Entry("help.stress", "options", "--exact"), "stress --exact"),
        (Entry("help.stress", "choices --routing", "ecmp"), "stress --routing ecmp"),
    ],
)
def test_only_exact_name_under_unreleased_announces_a_loss(entry, name):
    assert find_unannounced([entry], f"## Unreleased\n\n- Removed `{name}`.\n") == []
    for changelog in (
        f"## Unreleased\n\n- Changed `stress`, `run.json`, `{name}s` and {name}.\n",
        f"## Unreleased\n\n## 1.0\n\n- Removed `{name}`.\n",
    ):
        assert find_unannounced([entry], changelog) == [entry]


def test_changed_type_is_a_loss_and_new_column_is_not():
    share = Entry("stress", "columns stress", "share=double")
    assert find_lost({share}, {share._replace(item="share=float")}) == {share}
    assert find_lost({share}, {share, share._replace(item="rank=int64")}) == set()


def update_pinned_entries():
    pinned = parse_entries(PINNED_PATH.read_text())
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        write_inputs(Path(directory))
        actual = set().union(*map(observe_group, GROUPS))
    if unannounced := find_unannounced(find_lost(pinned, actual), CHANGELOG_PATH.read_text()):
        sys.exit(format_failure(unannounced))
    PINNED_PATH.write_text(format_entries(actual))
    print(f"Added {len(actual - pinned):,} entries and dropped {len(pinned - actual):,}.")


if __name__ == "__main__":
    update_pinned_entries()
