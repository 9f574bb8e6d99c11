"""Starts a node by name: python -m ros_blocks.nodes planner."""

import runpy
import signal
import sys

# Importing takes seconds, and Ctrl-C meanwhile would end in a traceback.
signal.signal(signal.SIGINT, signal.SIG_DFL)
# rclpy looks up the caller of each log line, and searches every module if it is not in sys.modules.
runpy.run_module(f"ros_blocks.nodes.{sys.argv.pop(1)}", run_name="__main__", alter_sys=True)
