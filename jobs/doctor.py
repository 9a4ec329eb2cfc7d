"""spark-submit jobs/doctor.py, with the options of `topospectra doctor`."""

import sys

from topospectra.cli import main

sys.exit(main(["doctor", *sys.argv[1:]]))
