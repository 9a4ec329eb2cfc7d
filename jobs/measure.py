"""spark-submit jobs/measure.py GRAPH --out DIR, with the options of `topospectra measure`."""

import sys

from topospectra.cli import main

sys.exit(main(["measure", *sys.argv[1:]]))
