"""Lets a command take a SPARQL endpoint where it takes a vocabulary or records."""

from skosalign.cli.options import Command


def with_endpoints(command: Command) -> Command:
    return command
