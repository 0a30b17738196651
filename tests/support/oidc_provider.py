"""A simulated OIDC provider on loopback. It signs in whoever `claims` describes, without a page."""

import base64
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


class OidcProvider(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, client, secret):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issuer, self.client, self.claims, self.codes = (
            f"http://127.0.0.1:{self.server_port}",
            client,
            {},
            {},
        )
        self.credentials = "Basic " + base64.b64encode(f"{client}:{secret}".encode()).decode()
        self.key = RSAKey.generate_key(2048, {"kid": "only"})
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if url.path == "/authorize":
            asked, code = dict(parse_qsl(url.query)), secrets.token_hex(8)
            provider.codes[code] = {**provider.claims, "nonce": asked["nonce"]}
            back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
            self._send(302, {}, Location=back)
        elif url.path == "/keys":
            self._send(200, {"keys": [provider.key.as_dict(private=False)]})
        else:
            places = {
                "issuer": "",
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "jwks_uri": "/keys",
            }
            self._send(200, {name: provider.issuer + path for name, path in places.items()})

    def do_POST(self):
        provider, now = self.server, int(time.time())
        asked = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.headers["Authorization"] != provider.credentials:
            self._send(401, {"error": "invalid_client"})
            return
        claims = {
            "iss": provider.issuer,
            "aud": provider.client,
            "sub": "someone",
            "iat": now,
            "exp": now + 600,
        }
        token = jwt.encode(
            {"alg": "RS256", "kid": "only"},
            claims | provider.codes.pop(asked["code"]),
            provider.key,
        )
        self._send(200, {"access_token": "unused", "token_type": "Bearer", "id_token": token})

    def _send(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
