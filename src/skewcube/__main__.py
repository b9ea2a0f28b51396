"""`python -m skewcube`."""

import sys

from skewcube.cli.main import process

sys.exit(process())
