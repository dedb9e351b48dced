"""Who may call the API: whoever has the key or, with none set, this machine alone."""

from starlette.requests import Request

from access.guesses import Guesses, TooManyGuesses
from access.passwords import has_sign_in, secret_in
from api.errors import ApiError
from common.addresses import is_loopback, names_loopback
from common.i18n import msg
from common.secret_names import API_KEY


class Callers:
    def __init__(self, on_dashboard: bool) -> None:
        self._on_dashboard, self._guesses = on_dashboard, Guesses()

    async def admit(self, request: Request) -> None:
        address = request.client.host if request.client else ""
        if secret_in(API_KEY):
            await self._require_key(request, address)
        elif self._on_dashboard and has_sign_in():
            off = msg("A shared dashboard's API is off until {name} is set.", name=API_KEY)
            raise ApiError(403, off)
        else:
            _require_this_machine(request, address)

    async def _require_key(self, request: Request, address: str) -> None:
        header = request.headers.get("authorization", "").encode("latin-1")
        scheme, _, key = header.decode(errors="replace").partition(" ")
        try:
            given = scheme.lower() == "bearer" and key.strip()
            right = given and await self._guesses.check(address, key, [API_KEY])
        except TooManyGuesses as error:
            raise ApiError(429, error.message) from None
        if not right:
            wanted = msg("The key is wrong or missing. Send it as “Authorization: Bearer KEY”.")
            raise ApiError(401, wanted, code="invalid_api_key")
        self._guesses.trust(address)


def _require_this_machine(request: Request, address: str) -> None:
    """A web page elsewhere can make a browser call this machine, but not hide that it did."""
    places = [f"//{request.headers.get('host', '')}", *request.headers.getlist("origin")]
    if not (is_loopback(address) and all(map(names_loopback, places))):
        said = msg(
            "This API has no key, so it answers only this machine, by a loopback name. "
            "To share it, set {name}.",
            name=API_KEY,
        )
        raise ApiError(403, said)
