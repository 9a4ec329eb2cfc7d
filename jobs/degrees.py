"""spark-submit jobs/degrees.py GRAPH --out DIR, with the options of `topospectra degrees`."""

import sys

from topospectra.cli import main

sys.exit(main(["degrees", *sys.argv[1:]]))
