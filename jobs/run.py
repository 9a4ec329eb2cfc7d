"""spark-submit jobs/run.py PIPELINE.toml, with the options of `topospectra run`."""

import sys

from topospectra.cli import main

sys.exit(main(["run", *sys.argv[1:]]))
