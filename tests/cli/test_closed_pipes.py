import os
import subprocess
import sys

import pytest


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("arguments", [["generators", "--json"], ["generators"], ["--help"]])
def test_closed_stdout_is_quiet(closed_pipe, arguments):
    command = [sys.executable, "-m", "topospectra", *arguments]
    process = subprocess.run(command, stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (process.returncode, process.stderr) == (0, b"")


def test_closed_stderr_does_not_abort_the_command(closed_pipe, write, tmp_path):
    command = [sys.executable, "-m", "topospectra", "degrees", write("1 2\n"), "--out", tmp_path]
    subprocess.run(command, stdout=closed_pipe, stderr=closed_pipe, check=True)
    assert (tmp_path / "run.json").exists()
