"""spark-submit jobs/sync.py DATASET --store DIR, with the options of `topospectra sync`."""

import sys

from topospectra.cli import main

sys.exit(main(["sync", *sys.argv[1:]]))
