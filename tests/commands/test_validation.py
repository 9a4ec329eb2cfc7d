import inspect
import json
from dataclasses import dataclass
from typing import get_args, get_type_hints

import networkx as nx
import numpy as np
import pytest

import topospectra as ts
from topospectra.commands.routing_settings import Routes, Stress
from topospectra.commands.validation import ValidatedSettings

GRAPH = nx.path_graph(5)
# Each command, with its positional and required arguments.
COMMANDS = {
    **dict.fromkeys(("analyze", "degrees", "pagerank", "spectrum", "hierarchy"), ((GRAPH,), {})),
    **dict.fromkeys(("measure", "cluster", "stress", "traffic", "linkrank"), ((GRAPH,), {})),
    "whatif": ((GRAPH,), {"fail": 1}),
    "reach": ((GRAPH,), {"node": 1}),
    "simulate": (("epidemic", GRAPH), {}),
    "diff": ((GRAPH, GRAPH), {}),
    "read": ((GRAPH,), {}),
    "compare": ((GRAPH,), {}),
    "trend": (("store/lab",), {}),
    "export": ((GRAPH,), {"out": "graph.csv"}),
    "infer": (("routes.txt",), {}),
    "generate": (("gnm",), {"out": "graph.txt"}),
    "ingest": ((GRAPH,), {"store": "store"}),
    "sync": (("lab",), {"store": "store", "source": "incoming"}),
    "snapshots": (("store",), {}),
    "run": (("pipeline.toml",), {}),
    "doctor": ((), {}),
}
INVALID_VALUES = {int: [2.5, "3", True], float: ["0.5", float("nan"), [0.5]], bool: ["no", 2]}


def get_parameter_hints(command):
    hints = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            hints[name] = parameter.annotation
        elif parameter.kind is parameter.VAR_KEYWORD:
            hints |= get_type_hints(get_args(parameter.annotation)[0])
    return hints


@pytest.mark.parametrize("command_name", COMMANDS)
def test_wrong_types_are_reported_with_name_and_value(command_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = getattr(ts, command_name)
    arguments, required = COMMANDS[command_name]
    cases = [
        (name, value)
        for name, hint in get_parameter_hints(command).items()
        for kind, values in INVALID_VALUES.items()
        if hint in (kind, kind | None)
        for value in values
    ]
    assert cases
    for name, value in cases:
        with pytest.raises(ts.UsageError) as error:
            command(*arguments, **required | {name: value})
        assert str(error.value).startswith(f"{name} = {value!r}: expected")


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        (ts.cluster, {"k": [2, 2.5]}, "k = 2.5: expected an integer"),
        (ts.cluster, {"method": 3}, "method must be one of"),
        (ts.cluster, {"k": 0}, "-k must be at least 1, got 0"),
        (ts.traffic, {"percents": ["50"]}, "percents = '50': expected a number"),
        (ts.pagerank, {"damping": None}, "damping = None: expected a number"),
        (ts.pagerank, {"damping": 1.5}, "--damping must .*, got 1.5"),
        (ts.pagerank, {"out": 3}, "out = 3: expected a string or a path"),
        (ts.analyze, {"residual": 2}, "--residual must lie between 0 and 1, got 2"),
        (ts.analyze, {"residual": "1e-3"}, "residual = '1e-3'"),
        (ts.stress, {"targets": "colour=red"}, "--targets colour=red needs data on the nodes"),
    ],
)
def test_errors_name_the_parameter(command, options, message):
    with pytest.raises(ts.UsageError, match=message):
        command(GRAPH, **options)


@pytest.mark.parametrize("option", ["sources", "targets", "where"])
@pytest.mark.parametrize(("condition", "value"), [("club=Chess", "Chess"), ("age=3", "age")])
def test_a_bad_condition_names_its_option(option, condition, value):
    with pytest.raises(ts.UsageError, match=f"^--{option}.*'{value}'"):
        ts.stress(nx.karate_club_graph(), **{option: condition})


def test_numpy_values_give_the_same_results_and_parameters():
    native = {"k": 2, "damping": 0.5, "samples": 3, "seed": 1, "threads": 1, "memory": 2**30}
    converted = {name: np.array([value])[0] for name, value in native.items()}
    expected = ts.analyze(GRAPH, personalize=[1, 2], unweighted=True, **native)
    actual = ts.analyze(GRAPH, personalize=np.array([1, 2]), unweighted=np.True_, **converted)
    assert json.dumps(actual.run["parameters"]) == json.dumps(expected.run["parameters"])
    assert actual["pagerank"] == expected["pagerank"]
    assert ts.cluster(GRAPH, k=np.arange(2, 4))["methods"]["k"].to_pylist() == [2, 3]


def test_integral_floats_none_and_tuple_ids_are_accepted():
    assert len(ts.spectrum(GRAPH, k=2.0, max_iterations=1e4, inside=None)["eigenvalues"]) == 2
    grid = nx.grid_2d_graph(2, 2)
    assert ts.pagerank(grid, personalize=[(1, 1)])["pagerank"]["node"][0].as_py() == "(1, 1)"
    assert "(1, 1)" in ts.cluster(grid, around=(1, 1)).to_dict("clusters")


def test_settings_validate_types_before_ranges_and_in_nested_fields():
    @dataclass(frozen=True)
    class Retry(ValidatedSettings):
        count: int = 1

        def __post_init__(self):
            assert type(self.count) is int

    assert Retry(np.int32(2)) == Retry(2)
    with pytest.raises(ts.UsageError, match="count = '2'"):
        Retry("2")
    with pytest.raises(ts.UsageError, match="exact = 'no'"):
        Stress(Routes(exact="no"))
