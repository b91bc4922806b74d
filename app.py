"""`python app.py` is `medassist serve`."""

import sys

from medassist.cli import main

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
