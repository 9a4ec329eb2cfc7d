"""spark-submit jobs/hierarchy.py GRAPH --out DIR, with the options of `topospectra hierarchy`."""

import sys

from topospectra.cli import main

sys.exit(main(["hierarchy", *sys.argv[1:]]))
