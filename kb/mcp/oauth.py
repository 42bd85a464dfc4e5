"""Which of an issuer's tokens open the wiki. kb issues none."""

import shlex
from collections.abc import Callable, Collection
from typing import Any

import jwt
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from pydantic import AnyHttpUrl

from kb.base.phrases import clip
from kb.base.terminal import one_line
from kb.errors import KbError
from kb.mcp.issuer import ALGORITHMS, Issuer, secure_url
from kb.mcp.tool import READ_SCOPE, WRITE_SCOPE


class IssuedTokens:
    """`audience` is the server's URL as clients know it. Only `log` is told why a token is refused."""

    def __init__(
        self,
        issuer: str,
        subjects: Collection[str],
        audience: str,
        *,
        read_only: bool,
        log: Callable[[str], None],
    ) -> None:
        self._audience = secure_url(audience, "--allow-host")
        self._issuer, self._subjects, self._log = Issuer(issuer), subjects, log
        self.settings = AuthSettings(
            issuer_url=issuer,  # type: ignore[arg-type]  # an AnyHttpUrl would gain a trailing slash
            resource_server_url=AnyHttpUrl(audience),
            validate_token_resource=False,  # PyJWT does, and says why
            required_scopes=[READ_SCOPE],
            # Clients ask for these at sign-in. The SDK cannot challenge for more at a single tool.
            scopes_supported=[READ_SCOPE] if read_only else [READ_SCOPE, WRITE_SCOPE],
        )

    async def verify_token(self, token: str) -> AccessToken | None:
        try:
            claims = await self._claims(token)
        except KbError as refusal:
            self._log(f"refused a token: {refusal}")
            return None
        scopes = _scopes(claims)
        if READ_SCOPE not in scopes:  # the SDK answers 403
            self._log(f"refused a token: its scopes are {scopes}. Have the issuer grant {READ_SCOPE}")
        client = str(claims.get("client_id", ""))
        return AccessToken(token=token, client_id=client, scopes=scopes, subject=claims["sub"])

    async def _claims(self, token: str) -> dict[str, Any]:
        try:
            claims = jwt.decode(
                token,
                await self._issuer.key(jwt.get_unverified_header(token).get("kid")),
                ALGORITHMS,
                issuer=self._issuer.url,
                audience=self._audience,
                # A new token's `iat` is in the future whenever this machine's clock is a little slow.
                options={"require": ["exp", "sub"], "verify_iat": False},
            )
        except jwt.PyJWTError as error:
            cause = clip(one_line(str(error)), 100)  # it can quote a stranger's header
            wanted = f"a current JWT from {self._issuer.url} with the audience {self._audience}"
            raise KbError(f"{cause}. kb takes {wanted}") from None
        if claims["sub"] not in self._subjects:
            subject = one_line(shlex.quote(claims["sub"]))
            raise KbError(f"its subject is not allowed. If that is you, add --subject {subject}")
        return claims


def _scopes(claims: dict[str, Any]) -> list[str]:
    """Some issuers call it `scp`, and some give a list."""
    granted = claims.get("scope") or claims.get("scp") or ""
    return list(map(str, granted)) if isinstance(granted, list) else str(granted).split()
