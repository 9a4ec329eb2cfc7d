"""spark-submit jobs/analyze.py GRAPH --out DIR, with the options of `topospectra analyze`."""

import sys

from topospectra.cli import main

sys.exit(main(["analyze", *sys.argv[1:]]))
