"""Starts a node by name: python -m ros_blocks.nodes planner."""

import runpy
import signal
import sys

# Importing takes seconds, and Ctrl-C meanwhile would end in a traceback.
signal.signal(signal.SIGINT, signal.SIG_DFL)
runpy.run_module(f"ros_blocks.nodes.{sys.argv.pop(1)}", run_name="__main__")
