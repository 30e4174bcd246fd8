"""An OpenID provider on loopback, which signs in whoever `claims` describes."""

import base64
import hashlib
import json
import secrets
import threading
import time
from urllib.parse import parse_qsl, urlencode
from wsgiref.simple_server import WSGIRequestHandler, make_server

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT, SECRET = "watchkeeper", "the-client-secret"
KEY, OTHER_KEY = (RSAKey.generate_key(parameters={"kid": "one"}) for _ in range(2))


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


class Provider:
    def __init__(self):
        self.claims, self.userinfo, self.key, self.codes = {}, {}, KEY, {}
        self.server = make_server("127.0.0.1", 0, self._answer, handler_class=_Quiet)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def _answer(self, request, start):
        path = request["PATH_INFO"]
        if path == "/authorize":
            start("302 Found", [("Location", self._authorize(request))])
            return []
        document = {
            "/.well-known/openid-configuration": self._discovery,
            "/keys": lambda _: {"keys": [KEY.as_dict(private=False)]},
            "/token": self._token,
            "/userinfo": lambda _: {"sub": self.claims["sub"], **self.userinfo},
        }[path](request)
        status = "400 Bad Request" if "error" in document else "200 OK"
        start(status, [("Content-Type", "application/json")])
        return [json.dumps(document).encode()]

    def _discovery(self, _):
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "userinfo_endpoint": f"{self.url}/userinfo",
            "jwks_uri": f"{self.url}/keys",
            "id_token_signing_alg_values_supported": ["RS256"],
        }

    def _authorize(self, request):
        asked, code = dict(parse_qsl(request["QUERY_STRING"])), secrets.token_hex()
        self.codes[code] = asked
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def _token(self, request):
        form = dict(parse_qsl(request["wsgi.input"].read(int(request["CONTENT_LENGTH"])).decode()))
        asked = self.codes.pop(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        login = base64.b64encode(f"{CLIENT}:{SECRET}".encode()).decode()
        if request.get("HTTP_AUTHORIZATION") != f"Basic {login}":
            return {"error": "invalid_client"}
        if asked.get("code_challenge") != proof.decode().rstrip("="):
            return {"error": "invalid_grant"}
        now = int(time.time())
        claims = {"iss": self.url, "aud": CLIENT, "iat": now, "exp": now + 300}
        claims |= {"nonce": asked["nonce"], **self.claims}
        id_token = jwt.encode({"alg": "RS256", "kid": "one"}, claims, self.key)
        return {"access_token": "opaque", "token_type": "Bearer", "id_token": id_token}
