"""spark-submit jobs/export.py GRAPH --out FILE, with the options of `topospectra export`."""

import sys

from topospectra.cli import main

sys.exit(main(["export", *sys.argv[1:]]))
