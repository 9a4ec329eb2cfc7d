"""spark-submit jobs/traffic.py GRAPH --out DIR, with the options of `topospectra traffic`."""

import sys

from topospectra.cli import main

sys.exit(main(["traffic", *sys.argv[1:]]))
