import sys

from ascsim._commands import main

sys.exit(main())
