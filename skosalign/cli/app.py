"""All commands. Each parses its options, calls one public function, and prints the result."""

import click

from skosalign.cli import edit, evaluate, inspect, learn, match, publish, review, translate
from skosalign.cli.command import Group

_MODULES = inspect, learn, match, review, translate, evaluate, publish, edit


@click.group(
    cls=Group,
    commands=[command for module in _MODULES for command in module.app.commands.values()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(
    package_name="skosalign", message="%(prog)s %(version)s", help="Print the version."
)
def app() -> None:
    """Move subject annotations from one vocabulary to another, by rules that you can read."""
