"""spark-submit jobs/spectrum.py GRAPH --out DIR, with the options of `topospectra spectrum`."""

import sys

from topospectra.cli import main

sys.exit(main(["spectrum", *sys.argv[1:]]))
