"""Logins come from the environment, each for one server."""

import base64
import os
from dataclasses import dataclass
from typing import Self
from urllib import request

from skosalign.core.problems import SkosalignError
from skosalign.formats.endpoint import origin

_SERVER = "SKOSALIGN_SERVER"


@dataclass(frozen=True, repr=False)
class Login:
    """A user and a password. If `eager`, they go by Basic before the server asks for them."""

    user: str
    password: str
    eager: bool

    @classmethod
    def at(cls, url: str) -> Self | None:
        """The login whose server has the scheme, host and port of the address."""
        for name in sorted(name for name in os.environ if name.startswith(_SERVER)):
            try:
                if not os.environ[name] or origin(os.environ[name]) != origin(url):
                    continue
            except SkosalignError as error:
                raise SkosalignError(f"{name}: {error}") from None
            user, password, scheme = (
                os.environ.get(name.replace("SERVER", part, 1), "")
                for part in ("USER", "PASSWORD", "AUTH")
            )
            return cls(user, password, scheme.lower() == "basic") if user else None
        return None

    def handlers(self, url: str) -> list[request.BaseHandler]:
        """For one request: they answer a challenge by Digest, or else by Basic."""
        passwords = request.HTTPPasswordMgrWithPriorAuth()
        passwords.add_password(None, url, self.user, self.password, is_authenticated=self.eager)
        digest = request.HTTPDigestAuthHandler(passwords)
        # It would try a wrong password six times, which can lock the account. This leaves one.
        digest.retried = 5  # type: ignore[attr-defined]
        return [digest, request.HTTPBasicAuthHandler(passwords)]

    def hidden_in(self, text: str) -> str:
        """The text of a server, which may repeat what it was sent, without the login."""
        token = base64.b64encode(f"{self.user}:{self.password}".encode()).decode()
        for secret in sorted(filter(None, (token, self.password, self.user)), key=len)[::-1]:
            text = text.replace(secret, "***")
        return text
