"""Lets a command take a SPARQL endpoint where it takes a vocabulary or records."""

import re
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Option

import skosalign
from skosalign.cli.options import Command
from skosalign.core.problems import SkosalignError

#: The parameters that take a URL, each with the one that names its graph.
_GRAPHS = {
    "records": "graph",
    "file": "graph",
    "vocabulary": "graph",
    "source": "source_graph",
    "source_context": "source_graph",
    "target": "target_graph",
    "target_context": "target_graph",
}
_HELP = {
    "graph": "The graph to read, if the URL of a SPARQL endpoint is given in place of a file.",
    "source_graph": "The graph of the source vocabulary, if that is given as an endpoint's URL.",
    "target_graph": "The same for the target vocabulary.",
}
#: A `Path` would make one slash of two.
_AS_TEXT = {
    Path: str,
    Path | None: str | None,
    list[Path]: list[str],
    list[Path] | None: list[str] | None,
}
_Timeout = Annotated[
    float, Option(metavar="SECONDS", help="How long to wait for each reply of an endpoint.")
]


def with_endpoints(command: Command) -> Command:
    """The command gets an `Endpoint` for each URL, and a `Path` for each file as before."""
    parameters = dict(signature(command).parameters)
    inputs = [
        name
        for name, parameter in parameters.items()
        if name in _GRAPHS and get_args(parameter.annotation)[0] in _AS_TEXT
    ]
    if not inputs:
        return command
    for name in inputs:
        kind, *metadata = get_args(parameters[name].annotation)
        parameters[name] = parameters[name].replace(annotation=Annotated[_AS_TEXT[kind], *metadata])
    graph_options = [option for option in _HELP if option in map(_GRAPHS.get, inputs)]
    added = [_keyword(option, _graph_option(_HELP[option]), "") for option in graph_options]

    @wraps(command)
    def run(timeout: float, **arguments: Any) -> None:
        graphs = {option: arguments.pop(option) for option in graph_options}
        unused = {option for option, graph in graphs.items() if graph}

        def opened(given: Any, option: str) -> object:
            if isinstance(given, list):
                return [opened(one, option) for one in given]
            if given is None or not re.match("(?i)https?://", given):
                return None if given is None else Path(given)
            unused.discard(option)
            return skosalign.Endpoint(given, graphs[option], timeout)

        arguments |= {name: opened(arguments[name], _GRAPHS[name]) for name in inputs}
        if unused:
            option = "--" + min(unused).replace("_", "-")
            raise SkosalignError(f"{option} names a graph at an endpoint, but no URL goes with it")
        command(**arguments)

    extended = [*parameters.values(), *added, _keyword("timeout", _Timeout, 120.0)]
    run.__signature__ = Signature(extended)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in extended}
    return run


def _graph_option(help: str) -> object:
    return Annotated[str, Option(metavar="IRI", help=help, show_default=False)]


def _keyword(name: str, annotation: object, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
