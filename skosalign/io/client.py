"""Sends requests to a SPARQL server. A reply that is not complete raises an error."""

import json
import logging
import re
import time
from http.client import HTTPException, HTTPResponse, IncompleteRead
from importlib.metadata import version
from typing import TypeAlias
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode

from SPARQLWrapper import JSON, POST, SPARQLWrapper

from skosalign.core.errors import InputError
from skosalign.core.iris import XSD
from skosalign.core.messages import excerpt
from skosalign.core.progress import heartbeat
from skosalign.io import files
from skosalign.io.endpoint import Endpoint, Login, origin, shown
from skosalign.io.rdf import Literal, Term

log = logging.getLogger(__name__)

Row: TypeAlias = dict[str, Term]

#: The seconds to wait before each further try.
PAUSES = (0.5, 1.0, 2.0)
_MAX_PAUSE = 60
#: So many characters of a request hold its prefixes and its first keyword.
_HEAD = 1000
_AGENT = f"skosalign/{version('skosalign')}"
#: The query address of a repository in RDF4J or GraphDB.
_RDF4J = re.compile(r"^([^?]*/repositories/[^/?]+)/?(?=\?|$)")
_VIRTUOSO = re.compile(r"/sparql/?(?=\?|$)")
#: Virtuoso would join in an order of its own, and in an update lock each triple that it reads.
#: Either can take five times as long.
_HINTS = 'DEFINE sql:select-option "order" DEFINE sql:table-option "isolation read committed"\n'
_BUSY = (408, 429, 502, 503, 504)


class PartialError(InputError):
    """The server says that it did only part of the work. It may do all of a smaller request."""


class _TemporaryError(Exception):
    """The same request may succeed later. The server asks for a wait of `after` seconds."""

    def __init__(self, problem: str, after: float = 0) -> None:
        super().__init__(problem)
        self.after = after


class _NoRedirects(request.HTTPRedirectHandler):
    """Following a redirect would lose the query, or send the login to another server."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def post(url: str, text: str | bytes, login: Login | None, timeout: float) -> HTTPResponse:
    """Send a query, an update or bytes of Turtle, and open the reply. A redirect is an `HTTPError`.

    SPARQLWrapper builds the request, but does not send it. Its own `query` would follow a redirect
    with the password, and for a Digest login it would replace the opener of the whole process.
    """
    if isinstance(text, bytes):
        sent = request.Request(url, text, {"Content-Type": "text/turtle", "User-Agent": _AGENT})
    else:
        wrapper = SPARQLWrapper(url, returnFormat=JSON, agent=_AGENT)
        wrapper.setMethod(POST)
        wrapper.setOnlyConneg(True)
        # `setQuery` tells a query from an update, but is slow on a long text.
        wrapper.setQuery(text[:_HEAD])
        wrapper.queryString = text
        sent = wrapper._createRequest()
    opener = request.build_opener(_NoRedirects, *(login.handlers(url) if login else ()))
    reply: HTTPResponse = opener.open(sent, timeout=timeout)
    return reply


class Client:
    """Tries a request again after a temporary failure, so every request must be safe to repeat."""

    def __init__(self, endpoint: Endpoint, update_url: str | None = None) -> None:
        if update_url is not None:
            origin(update_url)
        self.endpoint, self._update_url = endpoint, update_url
        self._software: str | None = None  # until the server has answered
        self._replies = 0
        self._may_upload = update_url is None

    @property
    def hints(self) -> str:
        """What to put before a request whose patterns stand in the best order for joining."""
        return _HINTS * self._is_virtuoso

    @property
    def _is_virtuoso(self) -> bool:
        return (self._software or "").startswith("Virtuoso")

    def select(self, query: str) -> list[Row]:
        """The rows. Blank nodes get new names, as a server's names hold for one reply only."""
        body = self._send(self.endpoint.url, query)
        self._replies += 1
        try:
            return [
                {name: self._term(value) for name, value in row.items()}
                for row in json.loads(body)["results"]["bindings"]
            ]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(
                shown(self.endpoint.url),
                "the reply is not whole SPARQL results in JSON. Is this the address for queries? "
                "If it is that of a file, download the file first",
            ) from None

    def number(self, query: str) -> int:
        """The one value that the query selects."""
        match [value for row in self.select(query) for value in row.values()]:
            case []:
                return 0
            case [Literal(value)] if re.fullmatch("[0-9]{1,18}", value):
                return int(value)
        raise InputError(shown(self.endpoint.url), "asked for a count, it gave something else")

    def update(self, text: str) -> None:
        """Send an update to the given address, or else to the one usual for the server."""
        url = _RDF4J.sub(r"\1/statements", self.endpoint.url)
        url = re.sub(r"/query/?(?=\?|$)", "/update", url)
        if self._is_virtuoso:
            url = _VIRTUOSO.sub("/sparql-auth", url)
        self._send(self._update_url or url, text)

    def upload(self, graph: str, turtle: str) -> bool:
        """Add triples by Virtuoso's Graph Store Protocol, which is quicker than an update.

        False means that they need an update: the server is another, or has closed that address.
        """
        url, found = _VIRTUOSO.subn("/sparql-graph-crud-auth", self.endpoint.url)
        if not (self._may_upload and self._is_virtuoso and found):
            return False
        try:
            self._send(url + "?&"["?" in url] + urlencode({"graph-uri": graph}), turtle.encode())
        except InputError:
            self._may_upload = False
        return self._may_upload

    def _term(self, value: dict[str, str]) -> Term:
        text, language = value["value"].encode().decode(), value.get("xml:lang", "").lower()
        if value["type"] in ("literal", "typed-literal"):
            return Literal(text, language, value.get("datatype", XSD + "string"))
        return {"uri": text, "bnode": f"_:{self._replies}/{text}"}[value["type"]]

    def _send(self, url: str, text: str | bytes) -> bytes:
        pauses = list(PAUSES)
        while True:
            try:
                with heartbeat(lambda: "The server is still working"):
                    return self._try(url, text)
            except _TemporaryError as error:
                if not pauses or error.after > _MAX_PAUSE:
                    raise InputError(shown(url), str(error)) from None
                log.info("%s: %s; trying again", shown(url), error)
                time.sleep(max(pauses.pop(0), error.after))

    def _try(self, url: str, text: str | bytes) -> bytes:
        login = Login.at(url)
        timeout = self.endpoint.timeout
        deadline = time.monotonic() + timeout
        try:
            try:
                with post(url, text, login, timeout) as reply:
                    self._software = reply.headers.get("Server", "")
                    _check_whole(url, reply)
                    return _body(url, reply, deadline)
            except HTTPError as error:
                raise _refusal(url, error, login) from None
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            if isinstance(cause, TimeoutError):
                problem = f"no whole reply came within {timeout:g} s; --timeout allows more"
                raise InputError(shown(url), problem) from None
            reason = getattr(cause, "strerror", None) or type(cause).__name__
            never_up = self._software is None and isinstance(cause, ConnectionRefusedError)
            if isinstance(cause, ConnectionError | IncompleteRead) and not never_up:
                raise _TemporaryError(f"the server stopped answering ({reason})") from None
            raise InputError(shown(url), f"cannot be reached: {reason}") from None
        except ValueError:
            problem = (
                "the address is invalid, or the server wants a login other than Basic or Digest"
            )
            raise InputError(shown(url), problem) from None


def _check_whole(url: str, reply: HTTPResponse) -> None:
    if "X-SPARQL-MaxRows" in reply.headers:
        raise PartialError(shown(url), "the server cut its reply off at its limit of rows")
    if reply.status == 206 or "X-SQL-State" in reply.headers:
        raise PartialError(shown(url), "the server gave a partial result; raise its time limit")


def _body(url: str, reply: HTTPResponse, deadline: float) -> bytes:
    body = bytearray()
    while block := reply.read1(2**20):
        body += block
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(body) > files.MAX_BYTES:
            raise PartialError(shown(url), f"a reply is over {files.MAX_BYTES // 2**20:,} MiB")
    if reply.length:
        raise IncompleteRead(b"")
    return bytes(body)


def _refusal(url: str, error: HTTPError, login: Login | None) -> Exception:
    def quoted(text: str) -> str:
        return excerpt(login.hidden_in(text) if login else text, 240)

    status = f"status {error.code}"
    server = "/".join(shown(url).split("/")[:3])
    variables = f"SKOSALIGN_SERVER={server}, SKOSALIGN_USER and SKOSALIGN_PASSWORD"
    if error.code == 401:
        problem = "refused the login, or its rights" if login else f"wants a login. Set {variables}"
        return InputError(shown(url), f"the server ({status}) {problem}")
    if 300 <= error.code < 400:
        place = quoted(shown(error.headers.get("Location", "")))
        return InputError(
            shown(url), f"it redirects to {place}; if you trust that, name it instead"
        )
    said = ""
    if error.headers.get_content_type() != "text/html":
        said = error.read(2**16).decode(errors="replace").strip().partition("\n")[0]
    problem = f"the server answered with {status}" + (said and f": {quoted(said)}")
    if error.code == 403:
        causes = "Your account may lack the right" if login else "It may be read-only"
        advice = f". If you have an account there, set {variables}" * (not login)
        return InputError(
            shown(url),
            f"the server forbids this request ({status}{said and f': {quoted(said)}'}). {causes}, "
            f"or it may block this machine or this program{advice}",
        )
    if error.code in _BUSY or said.startswith("Virtuoso 40001"):  # a deadlock
        after = error.headers.get("Retry-After", "")
        return _TemporaryError(problem, float(after) if after.isdecimal() else 0)
    if "Error SR353" in said:  # Virtuoso sorts only so many rows
        return PartialError(shown(url), problem)
    return InputError(shown(url), problem + "; check the address" * (error.code in (404, 405)))
