"""Makes a command from a function and a list of options."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

import skosalign
from skosalign.cli import printing
from skosalign.core.errors import SkosalignError

REQUIRED: Any = object()
#: The exit status after Ctrl-C.
INTERRUPTED = 130


@dataclass(frozen=True)
class Option:
    """An option, or an argument. `name` is its keyword in Python, and `kind` its type.

    An input with a `graph` may be the URL of an endpoint. That names the option for its graph.
    """

    name: str
    metavar: str
    help: str
    kind: Any = str
    default: Any = None
    aliases: tuple[str, ...] = ()
    repeats: bool = False
    graph: str = ""
    is_argument: bool = False

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def helping(self, help: str) -> "Option":
        """The same option, for a command in which it needs other words."""
        return replace(self, help=help)

    def parameter(self) -> click.Parameter:
        kind = str if self.graph else self.kind  # A `Path` would make one slash of two.
        about: dict[str, Any] = {
            "type": click.Path(readable=False, path_type=Path) if kind is Path else kind,
            "metavar": self.metavar or None,
            **({"required": True} if self.default is REQUIRED else {"default": self.default}),
        }
        if self.is_argument:
            return click.Argument([self.name], nargs=-1 if self.repeats else 1, **about)
        flags = [self.flag, *self.aliases, self.name]
        about |= {"help": self.help, "show_default": bool(self.default)}
        return click.Option(flags, is_flag=kind is bool, multiple=self.repeats, **about)


def argument(name: str, metavar: str, help: str, **more: Any) -> Option:
    return Option(name, metavar, help, Path, **{"default": REQUIRED, **more}, is_argument=True)


def file(name: str, help: str, metavar: str = "FILE", **more: Any) -> Option:
    return Option(name, metavar, help, Path, **more)


def flag(name: str, help: str, *aliases: str) -> Option:
    return Option(name, "", help, bool, False, aliases)


ENCODING = Option(
    "encoding", "NAME", "That of files which are not Unicode, such as cp1250 or marc-8."
)
_QUIET = flag("quiet", "Show no progress.", "-q")
_GRAPHS = (
    Option("graph", "IRI", "The graph to read, if you give an endpoint's URL in place of a file."),
    Option("source_graph", "IRI", "The graph of the source vocabulary, if you give that as a URL."),
    Option("target_graph", "IRI", "The graph of the target vocabulary, if you give that as a URL."),
)
_TIMEOUT = Option("timeout", "SECONDS", "How long to wait for each reply.", float, 120.0)


class _Command(click.Command):
    """Has the `options` under each heading. The everyday ones have none."""

    def __init__(self, name: str, options: Mapping[str, Sequence[Option]], **about: Any) -> None:
        self._options = [(heading, option) for heading, each in options.items() for option in each]
        super().__init__(name, params=[option.parameter() for _, option in self._options], **about)

    def sections(self, context: click.Context) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        """Each heading, with the usage and the help of its options."""
        rows: dict[str, list[tuple[str, str]]] = {}
        known = {option.name: (heading, option.help) for heading, option in self._options}
        for parameter in self.get_params(context):
            heading, help = known.get(parameter.name or "", ("", ""))
            of_argument = parameter.metavar or "", help + "  [required]" * parameter.required
            is_argument = isinstance(parameter, click.Argument)
            row = of_argument if is_argument else parameter.get_help_record(context) or ("", "")
            rows.setdefault(heading or ("Arguments" if is_argument else "Options"), []).append(row)
        return iter(rows.items())

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, rows in self.sections(ctx):
            with formatter.section(heading):
                formatter.write_dl(rows)


class Group(click.Group):
    """Lists its commands in the order in which they were added, and stops quietly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


def command(
    app: Group, *everyday: Option, groups: Mapping[str, Sequence[Option]] = {}, name: str = ""
) -> Callable[[Callable[..., None]], None]:
    """Adds the function as a command. It gets only the options that the user has given.

    `--help` lists the `everyday` options first, and then each of the `groups` under its heading.
    """
    sections = {"": [*everyday, _QUIET], **{heading: [*each] for heading, each in groups.items()}}
    if not any(ENCODING in each for each in sections.values()):  # Every command reads tables.
        sections[""].insert(-1, ENCODING)
    inputs = [option for each in sections.values() for option in each if option.graph]
    graphs = [graph for graph in _GRAPHS if any(option.graph == graph.name for option in inputs)]
    if inputs:
        sections.setdefault("SPARQL endpoints", []).extend([*graphs, _TIMEOUT])
    defaults = {option.name: option.default for each in sections.values() for option in each}

    def add(function: Callable[..., None]) -> None:
        def run(quiet: bool, timeout: float = 0, **values: Any) -> None:
            printing.show_log(quiet)
            values = {
                k: (list(v) or None) if isinstance(v, tuple) else v for k, v in values.items()
            }
            values = _with_endpoints(values, inputs, graphs, timeout)
            function(**{key: value for key, value in values.items() if value != defaults[key]})

        about = {"callback": run, "help": function.__doc__}
        app.add_command(_Command(name or function.__name__, sections, **about))

    return add


def _with_endpoints(
    values: dict[str, Any], inputs: list[Option], graphs: list[Option], timeout: float
) -> dict[str, Any]:
    """The values with an `Endpoint` for each URL, and a `Path` for each other input."""
    iris = {graph.name: values.pop(graph.name) for graph in graphs}
    unused = {graph.name: graph.flag for graph in graphs if iris[graph.name]}

    def opened(given: Any, graph: str) -> object:
        if isinstance(given, list):
            return [opened(one, graph) for one in given]
        if given is None or not re.match("(?i)https?://", given):
            return None if given is None else Path(given)
        unused.pop(graph, None)
        return skosalign.Endpoint(given, iris[graph] or "", timeout)

    values |= {option.name: opened(values[option.name], option.graph) for option in inputs}
    for option in unused.values():
        raise SkosalignError(f"{option} names a graph at an endpoint, but no URL goes with it")
    return values
