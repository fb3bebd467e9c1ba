"""`python -m netforecast` runs the command line."""

import sys

from netforecast.cli import main

if __name__ == "__main__":
    sys.exit(main())
