"""A node with an admin port, and a plain HTTP client for it."""

import http.client
import json

from harness import PATIENCE

TOKEN = "0123456789abcdef0123"


class Admin:
    def __init__(self, skyloom, service="clinic", **keys):
        self.port = skyloom.free_port()
        self.node = skyloom.start(service, **{"admin": f"127.0.0.1:{self.port}", "database": ":memory:"} | keys)
        self.node.wait_for_port(self.port)

    def ready(self):
        self.node.wait_until(lambda: self.get("/readyz")[0] == 200, "readiness")
        return self

    def request(self, method, path, body=None, headers=None):
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            link.request(method, path, body, headers or {})
            response = link.getresponse()
            return response.status, response.read().decode(), response.headers
        finally:
            link.close()

    def get(self, path, headers=None):
        return self.request("GET", path, None, headers)[:2]

    def post(self, command, arguments, headers=None):
        headers = {"Content-Type": "application/json"} | (headers or {})
        return self.request("POST", f"/api/{command}", json.dumps(arguments), headers)[:2]

    def answer(self, command, **arguments):
        status, body = self.post(command, arguments)
        assert status == 200, body
        return json.loads(body)

    def ask(self, command, **arguments):
        answer = self.answer(command, **arguments)
        assert "error" not in answer, answer
        return answer["result"]

    def metrics(self):
        lines = (line.rpartition(" ") for line in self.get("/metrics")[1].splitlines() if not line.startswith("#"))
        return {name: float(value) for name, _, value in lines}
