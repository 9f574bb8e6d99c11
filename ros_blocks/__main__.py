import sys

from ros_blocks.cli.main import main

sys.exit(main())
