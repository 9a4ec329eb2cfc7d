"""Whole processes: our command line, and the peers' `programs`."""

import subprocess
import sys
from functools import partial

import numpy as np
import programs

# By command: its options, the table and column that match the peers' array, and what is compared.
COMMANDS = {
    "degrees": ("", "degrees", "degree", np.max),
    "pagerank": ("", "pagerank", "pagerank", np.max),
    "measure": ("--only cores triangles", "nodes", "clustering", np.mean),
    "cluster": ("", "clusters", "cluster", None),
    "spectrum": (f"-k {programs.EIGENPAIRS}", "eigenvalues", "eigenvalue", np.min),
    "stress": (f"--samples {programs.SOURCES}", "stress", "stress", np.sum),
}


def kind_of(folder):
    return "directed" if np.load(folder / "links.npz")["directed"] else "undirected"


def compared(command, folder, values):
    if summary := COMMANDS[command][-1]:
        return summary(values)
    from study_contenders import in_igraph

    return in_igraph(folder).modularity(values)


def ours(command, folder, settings):
    options, table, column, _ = COMMANDS[command]
    words = [command, folder / "links.txt", f"--{kind_of(folder)}", *options.split()]
    words = [sys.executable, "-m", "topospectra", *words, "--out", folder / "out"]

    def answer(_):
        import pyarrow.parquet as pq

        values = pq.read_table(folder / "out" / f"{table}.parquet")[column].to_numpy()
        return compared(command, folder, values)

    return [partial(subprocess.run, words, check=True, capture_output=True)], answer


def theirs(command, peer, folder, settings):
    words = [sys.executable, programs.__file__, command, peer, folder, kind_of(folder)]
    ways = [partial(subprocess.run, words, check=True)]
    return ways, lambda _: compared(command, folder, np.load(folder / "found.npy"))


WHOLE_CONTENDERS = {
    **{(f"whole-{command}", "topospectra"): partial(ours, command) for command in COMMANDS},
    **{
        (f"whole-{command}", peer): partial(theirs, command, peer)
        for command in COMMANDS
        for peer in programs.PROGRAMS
    },
}
