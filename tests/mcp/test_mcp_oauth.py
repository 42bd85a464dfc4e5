import base64
import time
from socketserver import BaseRequestHandler

import pytest

from kb import KbError

from support import kb, kb_json

pytest.importorskip("mcp")

import anyio
import httpx2
from mcp import MCPError
from mcp.client.oauth import BrowserAuth

from kb.mcp.issuer import KEYS_LAST_SECONDS, SECONDS_BETWEEN_FETCHES, Issuer
from kb.mcp.oauth import IssuedTokens

from http_support import http_server, list_tools, over_http
from mcp_support import connect
from oauth_issuer import SUBJECT, LocalIssuer, new_key

AUDIENCE = "https://wiki.example/mcp"


@pytest.fixture(autouse=True)
def root(make_wiki):
    return make_wiki(
        {
            "kb.toml": '[routes.phone]\nallow = ["ops"]\n',
            "ops/deploy.md": "# Deploy\n\nShip it.\n",
            "people/ada.md": "# Ada\n\nLikes wombats.\n",
        }
    )


@pytest.fixture
def issuer():
    with LocalIssuer() as started:
        yield started


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock by which keys age."""
    now = [time.time()]
    monkeypatch.setattr("kb.mcp.issuer.time", lambda: now[-1])
    return lambda seconds: now.append(now[-1] + seconds)


def oauth_server(issuer, *flags):
    return http_server("--issuer", issuer.url, "--subject", "another", "--subject", SUBJECT, *flags)


def signing_in():
    async def browse(url):
        async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
            await browser.get(url)

    return BrowserAuth("phone", open_url=browse)


def test_a_client_signs_in_and_queues_a_note_within_the_route(issuer):
    with oauth_server(issuer, "--route", "phone") as started:
        assert started["token"] is None
        with connect(started["url"], auth=signing_in()) as call:
            call("note", name="deploy", text="Takes a minute.")
            assert "no page" in call("get", name="ada", fails=True)["error"]
            assert call("search", query="wombats")["hits"] == []
            with pytest.raises(MCPError, match="no tool 'page_append'"):
                call.raw("page_append", name="deploy", text="More.")
    [grant] = issuer.grants.values()
    assert (grant["resource"], grant["scope"]) == (started["url"], "kb:read kb:write")
    assert [note["text"] for note in kb_json("inbox")["notes"]] == ["Takes a minute."]


def test_the_metadata_names_the_proxy_and_the_issuer_exactly(issuer):
    where = "/.well-known/oauth-protected-resource/mcp"
    with oauth_server(issuer, "--allow-host", "wiki.example", "--read-only") as started:
        url = started["url"]
        challenge = list_tools(url, host="wiki.example").headers["www-authenticate"]
        assert challenge == f'Bearer resource_metadata="https://wiki.example{where}", scope="kb:read"'
        metadata = httpx2.get(url.removesuffix("/mcp") + where, trust_env=False).json()
        assert (metadata["resource"], metadata["authorization_servers"]) == (AUDIENCE, [issuer.url])
        assert metadata["scopes_supported"] == ["kb:read"]
        bearer = f"Bearer {issuer.token(AUDIENCE)}"
        assert list_tools(url, authorization=bearer, host="wiki.example").status_code == 200
        assert list_tools(url, authorization=bearer, host="site.example").status_code == 421
        assert list_tools(url, authorization=f"Bearer {issuer.token(url)}").status_code == 401


def test_only_the_write_scope_writes(issuer, root):
    with oauth_server(issuer, "--writable") as started:
        url = started["url"]
        for mode in ("auto", "legacy"):
            with (
                over_http(url, issuer.token(url), mode=mode) as writer,
                over_http(url, issuer.token(url, scope="kb:read"), mode=mode) as reader,
            ):
                writer("page_append", name="deploy", text=f"Allowed in {mode} mode.")
                assert f"Allowed in {mode}" in reader("get", name="deploy")["text"]
                writing = [tool.name for tool in reader.tools() if not tool.annotations.read_only_hint]
                assert {"note", "page_append"} < set(writing)
                for tool in writing:
                    assert "kb:write" in reader(tool, name="deploy", text="Refused.", fails=True)["error"]
    assert kb_json("inbox")["notes"] == [] and "Refused" not in (root / "ops/deploy.md").read_text()


def test_the_log_says_why_a_token_is_refused(issuer, capfd):
    with oauth_server(issuer) as started:
        url = started["url"]
        for token, status, reason in [
            (issuer.token("https://other.example/mcp"), 401, "Audience doesn't match"),
            (issuer.token(None), 401, f"with the audience {url}"),
            (issuer.token(url, exp=int(time.time()) - 1), 401, "expired"),
            (issuer.token(url, exp=None), 401, '"exp"'),
            (issuer.token(url, nbf=int(time.time()) + 3600), 401, "not yet valid"),
            (issuer.token(url, iss=issuer.url.removesuffix("/")), 401, "Invalid issuer"),
            (issuer.token(url, sub="auth0|guest"), 401, "--subject 'auth0|guest'"),
            (issuer.token(url, sub=None), 401, '"sub"'),
            (issuer.token(url, key=new_key(), sub="auth0|guest"), 401, "Signature verification failed"),
            (issuer.token(url, key="s" * 32, algorithm="HS256"), 401, "alg"),
            (issuer.token(url, algorithm="none"), 401, "alg"),
            (issuer.token(url, kid="unknown"), 401, "no current key"),
            ("a-static-or-opaque-token", 401, "kb takes a current JWT"),
            (issuer.token(url, scope="kb:write"), 403, "grant kb:read"),
            (issuer.token(url, scope=None), 403, "grant kb:read"),
        ]:
            answer = list_tools(url, authorization=f"Bearer {token}")
            [logged] = capfd.readouterr().err.splitlines()
            assert answer.status_code == status and reason in logged and reason not in answer.text
            assert not any(part in logged for part in token.split(".") if part)


def test_a_rotated_key_is_taken_and_the_old_one_dropped(issuer):
    with oauth_server(issuer) as started:
        url = started["url"]
        old = issuer.token(url)
        assert list_tools(url, authorization=f"Bearer {old}").status_code == 200
        issuer.rotate()
        with over_http(url, issuer.token(url)) as call:
            assert call("get", name="deploy")["title"] == "Deploy"
        assert list_tools(url, authorization=f"Bearer {old}").status_code == 401


@pytest.mark.parametrize(
    "claims",
    [
        {"scope": None, "scp": "kb:read kb:write"},
        {"scope": None, "scp": ["kb:read", "kb:write"]},
        {"aud": [AUDIENCE, "https://login.example/userinfo"]},
        {"iat": 2**32},
    ],
)
def test_issuers_differ_in_their_claims(issuer, claims):
    verifier = IssuedTokens(issuer.url, [SUBJECT], AUDIENCE, read_only=False, log=pytest.fail)
    verified = anyio.run(verifier.verify_token, issuer.token(AUDIENCE, **claims))
    assert verified.scopes == ["kb:read", "kb:write"]


def test_a_withdrawn_key_runs_out(issuer, wait):
    keys, old = Issuer(issuer.url), issuer.key_id
    issuer.rotate()
    assert anyio.run(keys.key, old).key_id == old
    wait(KEYS_LAST_SECONDS)
    with pytest.raises(KbError, match="no current key"):
        anyio.run(keys.key, old)


@pytest.mark.parametrize("is_failing", [False, True])
def test_unknown_keys_cost_one_fetch(issuer, wait, is_failing):
    keys = Issuer(issuer.url)
    issuer.requests, issuer.is_failing = [], is_failing
    for number in range(5):
        with pytest.raises(KbError):
            anyio.run(keys.key, f"unknown-{number}")
    assert anyio.run(keys.key, issuer.key_id) and issuer.requests == ["/keys"]


def test_an_outage_refuses_old_keys_until_it_ends(issuer, wait):
    keys = Issuer(issuer.url)
    issuer.is_failing = True
    wait(KEYS_LAST_SECONDS)
    for message in ("the issuer answers 503", "no current key"):
        with pytest.raises(KbError, match=message):
            anyio.run(keys.key, issuer.key_id)
    issuer.is_failing = False
    wait(SECONDS_BETWEEN_FETCHES)
    assert anyio.run(keys.key, issuer.key_id).key_id == issuer.key_id


@pytest.mark.parametrize(
    ("path", "metadata_at"),
    [
        ("", "/.well-known/oauth-authorization-server"),
        ("/", "/.well-known/openid-configuration"),
        ("/realms/me", "/.well-known/oauth-authorization-server/realms/me"),
        ("/realms/me", "/.well-known/openid-configuration/realms/me"),
        ("/o/kb/", "/o/kb/.well-known/openid-configuration"),
    ],
)
def test_discovery(path, metadata_at):
    with LocalIssuer(path, metadata_at) as issuer:
        verifier = IssuedTokens(issuer.url, [SUBJECT], AUDIENCE, read_only=False, log=pytest.fail)
        assert str(verifier.settings.issuer_url) == issuer.url
        assert anyio.run(verifier.verify_token, issuer.token(AUDIENCE)).subject == SUBJECT


def refusal(*flags):
    return kb("mcp", "--http", "--port", "0", *flags, code=2).stderr


def why_not_issuer(url):
    return refusal("--issuer", url, "--subject", SUBJECT)


def test_a_bad_issuer_stops_the_server_from_starting(issuer):
    assert "is no URL" in why_not_issuer("login") and "is no URL" in why_not_issuer("")
    assert f"calls itself '{issuer.url}'" in why_not_issuer(issuer.url.removesuffix("/"))
    assert "no OAuth or OpenID metadata" in why_not_issuer(issuer.url + "typo")
    shared = {"kty": "oct", "kid": "shared", "k": base64.urlsafe_b64encode(b"s" * 33).decode()}
    for keys in ({"keys": [shared]}, {"keys": []}, "text"):
        issuer.documents["/keys"] = keys
        assert "lists no public key" in why_not_issuer(issuer.url)
    issuer.metadata["jwks_uri"] = None
    assert "is no URL" in why_not_issuer(issuer.url)
    issuer.RequestHandlerClass = BaseRequestHandler  # hangs up
    assert "cannot reach the issuer" in why_not_issuer(issuer.url)


def test_another_machine_needs_https(issuer, monkeypatch):
    monkeypatch.setattr("kb.mcp.issuer._LOOPBACK", ["127.0.0.1"])  # so localhost can play that machine
    remote = issuer.url.replace("127.0.0.1", "localhost")
    assert "Use https" in why_not_issuer(remote) and issuer.requests == []
    issuer.metadata["jwks_uri"] = remote + "keys"
    assert "Use https" in why_not_issuer(issuer.url) and "/keys" not in issuer.requests


def test_misused_flags(issuer, home, monkeypatch):
    both = "--issuer", issuer.url, "--subject", SUBJECT
    for flags in (both[:2], both[2:], (*both, "--subject", "")):
        assert "go together" in refusal(*flags)
    assert "go with --http" in kb("mcp", *both, code=2).stderr
    assert "is no URL" in refusal(*both, "--allow-host", "wiki.example:99999")
    assert "either --issuer or --token-file" in refusal(*both, "--token-file", "token")
    monkeypatch.setenv("KB_MCP_TOKEN", "a-token-for-this-test")
    assert "either --issuer or KB_MCP_TOKEN" in refusal(*both)
    assert issuer.requests == [] and not (home / "token").exists()
