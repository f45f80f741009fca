"""Where the `gnnrai` command starts."""

import atexit
import gc

from gnnrai.late_imports import collect_garbage_rarely


def main() -> None:
    collect_garbage_rarely()
    # Python's last act is otherwise to search all of the loaded libraries for garbage.
    atexit.register(gc.freeze)

    from gnnrai import cli
    from gnnrai.jobs.pool import THIS_PROCESS

    THIS_PROCESS.is_available = True
    cli.main()


if __name__ == "__main__":
    main()
