"""The OAuth issuer that the user names: where its public keys are, and which are current."""

from time import time
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
import jwt
from pydantic import AnyHttpUrl, ValidationError

from kb.errors import KbError

# Never HS256 and its kin: whoever can check such a signature can also make one.
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
KEYS_LAST_SECONDS = 300
SECONDS_BETWEEN_FETCHES = 10
_LOOPBACK = "127.0.0.1", "localhost", "[::1]"


def secure_url(url: str, what: str) -> str:
    try:
        parsed = AnyHttpUrl(url)
    except ValidationError:
        raise KbError(f"{what} {url!r} is no URL. Give one such as https://example.org/") from None
    if parsed.scheme != "https" and parsed.host not in _LOOPBACK:
        raise KbError(f"{what} {url!r} could be forged on the way. Use https, or 127.0.0.1")
    return url


class Issuer:
    """Not PyJWKClient, which blocks, and asks an issuer that is failing again for every token."""

    def __init__(self, url: str) -> None:
        """Asks the issuer at once, so that a mistake stops the server from starting."""
        self.url = secure_url(url, "--issuer")
        self._fetching = anyio.Lock()
        self._asked_at = 0.0
        self._keys_url = anyio.run(_find_keys_url, url)
        anyio.run(self._fetch_keys)

    async def key(self, key_id: str | None) -> jwt.PyJWK:
        if not self._is_current(key_id):
            async with self._fetching:
                # Anyone can send a made-up key id, so a fetch that fails counts too.
                if abs(time() - self._asked_at) >= SECONDS_BETWEEN_FETCHES:
                    self._asked_at = time()
                    await self._fetch_keys()
        if not self._is_current(key_id):
            raise KbError(f"kb has no current key from {self.url} with its `kid`. Check --issuer")
        return self._keys[key_id]

    def _is_current(self, key_id: str | None) -> bool:
        # By the wall clock, since the monotonic one stops while a laptop sleeps.
        return key_id in self._keys and abs(time() - self._fetched_at) < KEYS_LAST_SECONDS

    async def _fetch_keys(self) -> None:
        try:
            listed = jwt.PyJWKSet.from_dict(await _get_object(self._keys_url)).keys
        except jwt.PyJWTError:
            listed = []
        keys = {key.key_id: key for key in listed if key.algorithm_name in ALGORITHMS}
        if not keys:
            raise KbError(f"{self._keys_url} lists no public key. Have the issuer sign with RS256 or ES256")
        self._keys, self._fetched_at = keys, time()


async def _find_keys_url(issuer: str) -> str:
    """By RFC 8414, then OpenID Connect, in the order that the MCP specification gives."""
    parts = urlsplit(issuer)
    origin, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
    for url in (
        f"{origin}/.well-known/oauth-authorization-server{path}",
        f"{origin}/.well-known/openid-configuration{path}",
        f"{origin}{path}/.well-known/openid-configuration",
    ):
        metadata = await _get_object(url)
        if "jwks_uri" not in metadata:
            continue
        if (named := metadata.get("issuer")) != issuer:
            raise KbError(f"{issuer} calls itself {named!r}. If that is yours, give exactly that as --issuer")
        return secure_url(metadata["jwks_uri"], "the issuer's jwks_uri")
    raise KbError(f"{issuer} has no OAuth or OpenID metadata with a jwks_uri. Check --issuer")


async def _get_object(url: str) -> dict[str, Any]:
    """Empty if there is no JSON object there."""
    try:
        async with httpx2.AsyncClient(timeout=10) as client:
            response = await client.get(url)
        if response.is_server_error or response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
            raise KbError(f"the issuer answers {response.status_code} at {url}. Try again later")
        found = response.json() if response.is_success else None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = str(error) or type(error).__name__
        raise KbError(f"cannot reach the issuer at {url}: {cause}. Check --issuer and the network") from None
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}
