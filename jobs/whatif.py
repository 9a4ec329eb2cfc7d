"""spark-submit jobs/whatif.py GRAPH --out DIR, with the options of `topospectra whatif`."""

import sys

from topospectra.cli import main

sys.exit(main(["whatif", *sys.argv[1:]]))
