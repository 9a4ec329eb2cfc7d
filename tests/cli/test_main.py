import gzip
import json
import os
import re
import signal
import subprocess
import sys

import pytest

from topospectra.cli import main
from topospectra.cli.parser import EXAMPLES, build_parser


def run(*arguments):
    return main([str(argument) for argument in arguments])


def python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_from_a_sample_to_a_report(tmp_path, capsys):
    sample, store, out = tmp_path / "20250101.lab.txt.gz", tmp_path / "store", tmp_path / "out"
    assert run("generate", "internet", "--nodes", 300, "--out", sample) == 0
    assert run("ingest", sample, "--store", store) == 0
    options = ["-k", 4, "--personalize", 1, "AS2", "--format", "csv", "--threads", 1]
    assert run("analyze", f"{store}/lab@2025-01-01", *options, "--out", out) == 0
    shown = capsys.readouterr().out
    assert "300 nodes" in shown
    assert "Link stress is exact" in shown
    assert "eigenvalues (4 of 4 rows)" in shown
    assert (out / "stress.csv").read_text().startswith('"src","dst","stress","forward","backward"')
    parameters = json.loads((out / "run.json").read_text())["parameters"]
    assert parameters["pagerank"]["personalize"] == ["1", "AS2"]


@pytest.mark.parametrize(
    ("content", "arguments", "code", "message"),
    [
        ("1 2\n3\n4 5\n", ["analyze"], 3, "links, line 2: expected 2 fields"),
        ("", ["analyze"], 3, "links: the graph is empty"),
        (gzip.compress(b"1 2\n" * 99)[:-5], ["analyze"], 3, "truncated"),
        ("1 2\n", ["pagerank", "--dampnig", "0.5"], 2, "--dampnig"),
        ("1 2\n", ["pagerank", "--damping", "1"], 2, "--damping"),
        ("1 2\n", ["pagerank", "--memory", "lots"], 2, "--memory"),
        ("1 2\n", ["pagerank", "--directed", "--undirected"], 2, "exclude"),
        ("1 2 3\n", ["pagerank", "--columns", "src,dst,wieght"], 2, "did you mean 'weight'"),
        ("1 2\n", ["spectrum", "--matrix", "normalised"], 2, "normalised"),
        ("1 2\n", ["stress", "--exact", "--samples", "1"], 2, "exclude"),
        ("1 2\n2 3\n", ["pagerank", "--max-iterations", "1"], 6, "did not converge"),
        ("1 2\n2 3\n", ["spectrum", "--memory", "0.1k"], 7, "--memory"),
    ],
)
def test_failures(write, tmp_path, capsys, content, arguments, code, message):
    path = write(content, "links.gz" if isinstance(content, bytes) else "links")
    assert run(arguments[0], path, *arguments[1:], "--out", tmp_path / "out") == code
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_ids_stay_text_on_the_terminal(write, capsys):
    run("degrees", write("[bold]x,\x1b[2J\n"))
    shown = capsys.readouterr().out
    assert "[bold]x" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("function", EXAMPLES)
def test_help_has_examples_that_parse(capsys, function):
    assert run(function.__name__, "--help") == 0
    assert f"topospectra {function.__name__} {EXAMPLES[function][0]}" in capsys.readouterr().out
    for example in EXAMPLES[function]:
        command, _, _ = build_parser().parse_args(f"{function.__name__} {example}")
        assert command.__name__ == function.__name__


def test_help_imports_no_heavy_library():
    code = """
import sys
from topospectra.cli import main
main(["--help"]), main(["analyze", "--help"])
print({"numba", "scipy", "pyspark", "numpy", "pyarrow"} & sys.modules.keys())
"""
    assert python(code).endswith("set()\n")


def test_the_local_engine_needs_no_pyspark(write):
    code = """
import sys
sys.modules["pyspark"] = None
from topospectra.cli import main
print(main(["analyze", sys.argv[1]]), main(["degrees", sys.argv[1], "--engine", "spark"]))
"""
    assert python(code, write("1 2\n")).endswith("0 2\n")


def test_json_for_scripts(write, capsys):
    assert run("stress", write("a b\nb é\n"), "--json") == 0
    shown = json.loads(capsys.readouterr().out)
    assert (shown["error"], shown["run"]["graph"]["nodes"]) == (None, 3)
    assert shown["tables"]["stress"]["rows"][1]["dst"] == "é"
    for arguments, code in (([write("")], 3), (["--colour"], 2)):
        assert run("stress", *arguments, "--json") == code
        shown = json.loads(capsys.readouterr().out)
        assert shown["error"]
        assert shown["exit_code"] == code


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [
        (["pagernak"], "pagerank"),
        (["pagerank", "x", "--dampnig", "1"], "--damping"),
        (["spectrum", "x", "--matrix", "laplacain"], "laplacian"),
        (["generate", "waxmen", "--out", "x"], "waxman"),
    ],
)
def test_did_you_mean(capsys, arguments, meant):
    assert run(*arguments) == 2
    assert re.search(rf"(?i)did you mean\W+{meant.lstrip('-')}", capsys.readouterr().err)


def test_bash_completes_commands_and_options(capsys):
    assert run("completion", "bash") == 0
    script = capsys.readouterr().out
    for words, completed in (("pager", "pagerank"), ("stress --routing pol", "policy")):
        line = f"COMP_WORDS=(topospectra {words}); COMP_CWORD={len(words.split())}"
        ask = f'{script}\n{line}; _topospectra; echo "${{COMPREPLY[@]}}"'
        assert subprocess.run(
            ["bash", "-c", ask], capture_output=True, text=True
        ).stdout.split() == [completed]


def test_ctrl_c_leaves_nothing(tmp_path):
    run("generate", "gnm", "--nodes", 200_000, "--out", tmp_path / "g.parquet")
    command = [
        sys.executable,
        "-m",
        "topospectra",
        "stress",
        "g.parquet",
        "--exact",
        "--out",
        "out",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("read:"))
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("error: interrupted\n")
    # Python ends by the signal if it came inside `exec`, as in an import. A shell says 130 to both.
    assert process.returncode in (130, -signal.SIGINT)
    assert not (tmp_path / "out").exists()


def test_a_local_command_does_not_load_pandas(write, tmp_path):
    code = "import sys, topospectra.cli as c; c.main(); print('pandas' in sys.modules)"
    command = [
        sys.executable,
        "-c",
        code,
        "analyze",
        write("1 2\n2 3\n"),
        "--out",
        tmp_path / "out",
    ]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith(
        "run.json\nFalse\n"
    )


def test_only_a_first_run_says_that_it_compiles(write, tmp_path):
    command = [sys.executable, "-m", "topospectra", "degrees", write("1 2\n")]
    settings = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "capture_output": True}
    runs = [subprocess.run(command, check=True, **settings).stderr for _ in range(2)]
    assert [log.count(b"Compiling") for log in runs] == [1, 0]
    assert not list(tmp_path.rglob("brandes*"))
