"""A small OAuth issuer on loopback, at which everyone signs in as SUBJECT."""

import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

SUBJECT = "auth0|owner"


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


class LocalIssuer(ThreadingHTTPServer):
    def __init__(self, path="/", metadata_at="/.well-known/oauth-authorization-server"):
        super().__init__(("127.0.0.1", 0), Handler)
        origin = f"http://127.0.0.1:{self.server_port}"
        self.url, self.is_failing, self.requests, self.grants = origin + path, False, [], {}
        self.metadata = {
            "issuer": self.url,
            "authorization_endpoint": f"{origin}/authorize",
            "token_endpoint": f"{origin}/token",
            "registration_endpoint": f"{origin}/register",
            "jwks_uri": f"{origin}/keys",
            "code_challenge_methods_supported": ["S256"],
        }
        self.documents = {metadata_at: self.metadata}
        self.rotate()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()

    def rotate(self):
        """Withdraws the old key."""
        self.key, self.key_id = new_key(), secrets.token_hex(4)
        public = jwt.algorithms.ECAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        self.documents["/keys"] = {"keys": [{**public, "kid": self.key_id}]}

    def token(self, audience, key=None, algorithm="ES256", kid=None, **changes):
        """A claim that is changed to None is left out."""
        claims = {"iss": self.url, "sub": SUBJECT, "aud": audience, "exp": int(time.time()) + 3600}
        claims |= {"scope": "kb:read kb:write", **changes}
        claims = {name: value for name, value in claims.items() if value is not None}
        key = None if algorithm == "none" else key or self.key
        return jwt.encode(claims, key, algorithm, {"kid": kid or self.key_id})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer, (path, _, query) = self.server, self.path.partition("?")
        issuer.requests.append(path)
        if issuer.is_failing:
            self.reply(503, {})
        elif path == "/authorize":
            code = secrets.token_hex()
            grant = issuer.grants[code] = dict(parse_qsl(query))
            answer = urlencode({"code": code, "state": grant["state"]})
            self.reply(302, {}, location=f"{grant['redirect_uri']}?{answer}")
        else:
            self.reply(200 if path in issuer.documents else 404, issuer.documents.get(path))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if self.path == "/register":
            self.reply(201, {**json.loads(body), "client_id": "phone"})
        else:
            grant = self.server.grants[dict(parse_qsl(body))["code"]]
            token = self.server.token(grant["resource"], scope=grant["scope"])
            self.reply(200, {"access_token": token, "token_type": "Bearer"})

    def reply(self, status, document, location=None):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass
