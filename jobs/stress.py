"""spark-submit jobs/stress.py GRAPH --out DIR, with the options of `topospectra stress`."""

import sys

from topospectra.cli import main

sys.exit(main(["stress", *sys.argv[1:]]))
