import sys

from ascsim._cli import main

sys.exit(main())
