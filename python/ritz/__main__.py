"""`python -m ritz` is the `ritz` command."""

from _ritz_command import main

main()
