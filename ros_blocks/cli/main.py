"""`ros-blocks`: parses the command line, runs a command, and turns errors into one line."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from ros_blocks.cli.output import note
from ros_blocks.cli.parser import parse
from ros_blocks.world.errors import BAD_INPUT, InputError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """0 for success, 1 for a refused instruction, 2 for bad input."""
    options = parse(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            # Imported late, so that `perceive` never loads torch and `plan` never loads ROS.
            status: int = import_module(f"ros_blocks.cli.{options.command}").run(options)
        sys.stdout.flush()
    except InputError as error:
        note(str(error))
        return BAD_INPUT
    except MemoryError:
        note("the input needs more memory than there is")
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status
