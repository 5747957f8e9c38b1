"""The command `review`."""

from typer import Typer

app = Typer()
