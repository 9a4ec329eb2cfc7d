"""spark-submit jobs/pagerank.py GRAPH --out DIR, with the options of `topospectra pagerank`."""

import sys

from topospectra.cli import main

sys.exit(main(["pagerank", *sys.argv[1:]]))
