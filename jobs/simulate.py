"""spark-submit jobs/simulate.py PROCESS GRAPH --out DIR, as for `topospectra simulate`."""

import sys

from topospectra.cli import main

sys.exit(main(["simulate", *sys.argv[1:]]))
