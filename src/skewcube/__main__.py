"""`python -m skewcube`."""

import sys

from skewcube.cli.main import main

sys.exit(main())
