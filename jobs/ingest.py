"""spark-submit jobs/ingest.py SOURCE --store DIR, with the options of `topospectra ingest`."""

import sys

from topospectra.cli import main

sys.exit(main(["ingest", *sys.argv[1:]]))
