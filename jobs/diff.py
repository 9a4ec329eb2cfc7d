"""spark-submit jobs/diff.py BEFORE AFTER --out DIR, with the options of `topospectra diff`."""

import sys

from topospectra.cli import main

sys.exit(main(["diff", *sys.argv[1:]]))
