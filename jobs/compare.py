"""spark-submit jobs/compare.py GRAPH --out DIR, with the options of `topospectra compare`."""

import sys

from topospectra.cli import main

sys.exit(main(["compare", *sys.argv[1:]]))
