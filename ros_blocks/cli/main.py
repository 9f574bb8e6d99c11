"""`ros-blocks`: parses the command line, runs a command, and turns errors into one line."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from ros_blocks.cli.output import note
from ros_blocks.world.errors import BAD_INPUT, InputError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """0 for success, 1 for a refused instruction, 2 for bad input."""
    # Our matrices are small, and the threads would spin on the cores that the nodes need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        # Imported late, so that Ctrl-C meanwhile is caught, and each command loads only its own.
        from ros_blocks.cli.parser import parse

        options = parse(sys.argv[1:] if arguments is None else arguments)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            status: int = import_module(f"ros_blocks.cli.{options.command}").run(options)
        sys.stdout.flush()
    except InputError as error:
        note(str(error))
        return BAD_INPUT
    except MemoryError:
        note("the input needs more memory than there is")
        return BAD_INPUT
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (KeyboardInterrupt, ImportError) as error:
        # A compiled module that is interrupted while it loads reports that it is broken.
        if isinstance(error, KeyboardInterrupt) or isinstance(error.__context__, KeyboardInterrupt):
            return INTERRUPTED
        raise
    return status
