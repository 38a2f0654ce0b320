"""httpc against Python's server, in clear and over TLS."""

import http.server
import ssl
import threading

import pytest

from harness.certificates import make_certificate

CLIENT = """
local skynet = require "skynet"
skynet.start(function()
	local succeeded, status, body = pcall(require("http.httpc").post, skynet.getenv "origin", "/", { item = "剑 & 盾" })
	skynet.error("outcome:", succeeded, status, body)
end)
"""


class Echo(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(201)
        self.end_headers()
        self.wfile.write(body)
        if isinstance(self.connection, ssl.SSLSocket):
            self.connection.unwrap()


@pytest.mark.parametrize(
    ("scheme", "names", "trusts", "outcome"),
    [
        ("http", "DNS:localhost", False, "true 201 item=%E5%89%91%20%26%20%E7%9B%BE$"),
        ("https", "DNS:localhost", True, "true 201 item=%E5%89%91%20%26%20%E7%9B%BE$"),
        ("https", "DNS:localhost", False, "false .*tls_ca"),
        ("https", "DNS:other.test", True, "false .*hostname mismatch"),
    ],
)
def test_httpc_talks_to_a_server_only_if_its_certificate_holds(skyloom, scheme, names, trusts, outcome):
    authority = make_certificate(skyloom.folder, "authority")
    certificate = make_certificate(skyloom.folder, "server", names, authority)
    with http.server.HTTPServer(("127.0.0.1", 0), Echo) as server:
        if scheme == "https":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate.file, certificate.key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        skyloom.write("client.lua", CLIENT)
        origin = f"{scheme}://localhost:{server.server_port}"
        node = skyloom.start("client", origin=origin, tls_ca=authority.file if trusts else None)
        node.wait_for_log("outcome: ")
        node.wait_for_log(f"outcome: {outcome}", 1)
