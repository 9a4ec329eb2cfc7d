"""spark-submit jobs/linkrank.py GRAPH --out DIR, with the options of `topospectra linkrank`."""

import sys

from topospectra.cli import main

sys.exit(main(["linkrank", *sys.argv[1:]]))
