"""Lets `translate` run inside the user's own store."""

from skosalign.cli.options import Command


def in_store(command: Command) -> Command:
    return command
