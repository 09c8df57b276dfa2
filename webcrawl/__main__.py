import sys

from webcrawl.cli import main

sys.exit(main())
