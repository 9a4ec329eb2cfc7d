"""spark-submit jobs/trend.py STORE/DATASET --out DIR, with the options of `topospectra trend`."""

import sys

from topospectra.cli import main

sys.exit(main(["trend", *sys.argv[1:]]))
