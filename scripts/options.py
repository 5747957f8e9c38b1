"""Writes docs/options.md from the commands themselves: `python scripts/options.py`."""

from pathlib import Path

from skosalign.cli.app import app

PAGE = Path(__file__).parent.parent / "docs" / "options.md"
INTRODUCTION = """# Commands and options

This page is generated from the commands. `skosalign COMMAND --help` prints the same text.
In Python, an option such as `--min-precision` is the keyword `min_precision`.
"""


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def page():
    """A group of options that several commands share is listed with the first of them."""
    lines, first = [INTRODUCTION], {}
    for name, command in commands(app):
        lines += [f"## {name}\n", command.help.partition("\n")[0] + "\n"]
        context = command.make_context(name, [], resilient_parsing=True)
        table, elsewhere = [], []
        for heading, rows in command.sections(context):
            is_everyday = heading in ("Arguments", "Options")
            if not is_everyday and (other := first.setdefault(tuple(rows), name)) != name:
                elsewhere.append(f"“{heading}” of [{other}](#{other.replace(' ', '-')})")
                continue
            table += [] if is_everyday else [f"| **{heading}** | |"]
            table += [row(*each) for each in rows if "--help" not in each[0]]
        lines += ["| Option | Meaning |", "| --- | --- |", *table, ""]
        if elsewhere:
            lines.append(f"It also takes the options under {', '.join(elsewhere)}.\n")
    return "\n".join(lines)


def row(usage, help):
    help = help.replace("  [required]", " Required.").replace("|", "\\|")
    return f"| `{usage}` | {help.replace('  [', ' [')} |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
