import sys

from fly.check.command import main

sys.exit(main())
