"""``python -m mass``."""

from mass.cli import main

if __name__ == "__main__":
    try:
        main()
    finally:
        # CPython takes a Ctrl-C that came during an `exec`, as in making a dataclass, for one that
        # was never handled, and overrides our exit status. Another `exec` makes it forget.
        exec("")
