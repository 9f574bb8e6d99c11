"""`ros-blocks`: parses the command line, runs a command, and turns errors into one line."""

from __future__ import annotations

import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from ros_blocks.cli.output import note
from ros_blocks.world.errors import BAD_INPUT, InputError

INTERRUPTED = 130


@contextmanager
def _interruptible() -> Iterator[None]:
    """A compiled module that meets Ctrl-C while it loads reports only that it is broken."""
    heard = threading.Event()

    def interrupt(*_: object) -> None:
        heard.set()
        raise KeyboardInterrupt

    is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_ours := is_ours and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception as error:
        if heard.is_set():
            raise KeyboardInterrupt from error
        raise
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def main(arguments: Sequence[str] | None = None) -> int:
    """0 for success, 1 for a refused instruction, 2 for bad input."""
    # Our matrices are small, and the threads would spin on the cores that the nodes need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        with _interruptible(), warnings.catch_warnings():
            # Imported late, so that Ctrl-C meanwhile is caught, and a command loads only its own.
            from ros_blocks.cli.parser import parse

            options = parse(sys.argv[1:] if arguments is None else arguments)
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
    except KeyboardInterrupt:
        return INTERRUPTED
    return status
