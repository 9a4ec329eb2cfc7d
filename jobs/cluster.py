"""spark-submit jobs/cluster.py GRAPH --out DIR, with the options of `topospectra cluster`."""

import sys

from topospectra.cli import main

sys.exit(main(["cluster", *sys.argv[1:]]))
