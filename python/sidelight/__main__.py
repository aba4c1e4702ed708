"""`python -m sidelight` is the program, and can also reach a Dask scheduler."""

import os
import sys


def main() -> int:
    arguments = sys.argv[1:]
    if not any(argument.partition("=")[0] == "--scheduler" for argument in arguments):
        import signal

        # Python ignores it, and the program would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(os.path.join(os.path.dirname(__file__), "bin", "sidelight"), ["sidelight", *arguments])

    from contextlib import ExitStack

    from . import _core
    from ._cluster import Scheduler

    with ExitStack() as connections:
        return _core.run_program(
            [os.fsencode(argument) for argument in arguments],
            lambda address: connections.enter_context(Scheduler(address)).outcomes,
        )


if __name__ == "__main__":
    sys.exit(main())
