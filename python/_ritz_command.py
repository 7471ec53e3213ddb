"""Starts the `ritz` command. It stands outside the package, whose import would take longer than a small job."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the command would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "ritz" / "bin" / "ritz", ["ritz", *sys.argv[1:]])
