"""Lets `python -m skosalign` run the command line."""

from skosalign.cli import main

main()
