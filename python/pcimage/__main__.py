"""The pcimage command."""

import signal
import sys

from . import _core


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the command has its own handler
    sys.exit(_core.main(["pcimage", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
