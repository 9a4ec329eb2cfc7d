"""spark-submit jobs/reach.py GRAPH --out DIR, with the options of `topospectra reach`."""

import sys

from topospectra.cli import main

sys.exit(main(["reach", *sys.argv[1:]]))
