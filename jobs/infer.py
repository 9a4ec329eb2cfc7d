"""spark-submit jobs/infer.py ROUTES --out DIR, with the options of `topospectra infer`."""

import sys

from topospectra.cli import main

sys.exit(main(["infer", *sys.argv[1:]]))
