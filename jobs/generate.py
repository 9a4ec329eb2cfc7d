"""spark-submit jobs/generate.py MODEL --out DIR, with the options of `topospectra generate`."""

import sys

from topospectra.cli import main

sys.exit(main(["generate", *sys.argv[1:]]))
