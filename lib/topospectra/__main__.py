import sys

from topospectra.cli import main

sys.exit(main())
