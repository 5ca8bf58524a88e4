"""An authorization server on loopback that checks the client id, PKCE and single use, and GitLab's token trade."""

import base64
import hashlib
import json
import re
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

CLIENT_ID = "my-own-client"
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


def refusal(code, status=400, **more):
    return status, {"error": code, **more}


class OAuthServer(ThreadingHTTPServer):
    """`posts` holds each request, and `issued` each token answer.

    `answers` maps a path to (status, body) pairs that go out first. `token_fields` and `device_fields` are laid over
    the usual answers, where None removes a field.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts, self.issued, self.passes = [], [], []
        self.answers, self.token_fields, self.device_fields = {}, {}, {}
        self.approved = True
        self.started = {}  # the request that began each login, by its code
        self.refreshable = set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def authorize(self, link):
        """What the user does in a browser. Returns the code and the link's query."""
        assert link.startswith(f"{self.url}/oauth/authorize?")
        query = dict(parse_qsl(urlsplit(link).query))
        assert query["response_type"] == "code"
        return self._start(query), query

    def answer(self, path, fields):
        if self.answers.get(path):
            return self.answers[path].pop(0)
        if path == "/api/v4/ai/third_party_agents/direct_access":
            self.passes.append(token := secrets.token_hex(12))
            return 201, {"token": token, "headers": {"X-Gitlab-Realm": "saas"}}
        if fields.get("client_id") != CLIENT_ID:
            return refusal("invalid_client", 401)
        if path == "/oauth/device":
            device = {"device_code": self._start(fields), "user_code": "WXYZ-1234", "expires_in": 600, "interval": 1}
            return 200, _over(device | {"verification_uri": f"{self.url}/activate"}, self.device_fields)
        return self._token(fields) if path == "/oauth/token" else refusal("not_found", 404)

    def _start(self, fields):
        assert (fields["client_id"], fields["code_challenge_method"]) == (CLIENT_ID, "S256")
        self.started[code := secrets.token_hex(12)] = fields
        return code

    def _token(self, fields):
        if fields["grant_type"] == "refresh_token":
            if (token := fields["refresh_token"]) not in self.refreshable:
                return refusal("invalid_grant", error_description=f"{token} is revoked")
            if "refresh_token" not in self.token_fields:
                self.refreshable.remove(token)
        else:
            code = fields[{"authorization_code": "code", DEVICE_GRANT: "device_code"}[fields["grant_type"]]]
            if not _matches(self.started.get(code, {}), fields):
                return refusal("invalid_grant", error_description=f"{code} does not go with {fields['code_verifier']}")
            if not self.approved:
                return refusal("authorization_pending")
            del self.started[code]
        tokens = {"access_token": secrets.token_hex(12), "refresh_token": secrets.token_hex(12), "expires_in": 3600}
        self.refreshable.add(tokens["refresh_token"])
        self.issued.append(_over(tokens, self.token_fields))
        return 200, self.issued[-1]


def _over(usual, changes):
    return {name: value for name, value in (usual | changes).items() if value is not None}


def _matches(start, fields):
    digest = base64.urlsafe_b64encode(hashlib.sha256(fields["code_verifier"].encode()).digest()).decode()
    return (
        re.fullmatch(r"[\w-]{43}", fields["code_verifier"])
        and digest == start.get("code_challenge", "") + "="
        and start.get("redirect_uri") == fields.get("redirect_uri")
    )


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        is_json = self.headers["Content-Type"] == "application/json"
        fields = json.loads(text) if is_json else dict(parse_qsl(text))
        status, body = self.server.answer(self.path, fields)
        self.server.posts.append({"path": self.path, "json": is_json, "fields": fields, "headers": self.headers})
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
