"""httpc against servers that cut a response short, or fall silent."""

import contextlib
import socket
import ssl
import struct

import pytest

from harness import PATIENCE
from harness.certificates import make_certificate

CLIENT = """
local httpc = require "http.httpc"
local skynet = require "skynet"

local function fetch(origin)
	if skynet.getenv "streams" ~= "true" then return httpc.get(origin, "/") end
	local stream, body = httpc.request_stream("GET", origin, "/"), ""
	for piece in stream do
		body = body .. piece
		skynet.error("has:", body)
	end
	return stream.status, body
end

skynet.start(function()
	httpc.timeout = tonumber(skynet.getenv "timeout" or "")
	skynet.error("outcome:", pcall(fetch, skynet.getenv "origin"))
end)
"""
UNTIL_CLOSED = b"HTTP/1.1 200 OK\r\n\r\nhalf"
SIZED = b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nhalf"
SHORT = b"HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\nhalf"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"


@contextlib.contextmanager
def asked(skyloom, scheme, handshakes=True, **keys):
    """Returns a node that has sent its request, and the server's end of that connection."""
    authority = make_certificate(skyloom.folder, "authority")
    certificate = make_certificate(skyloom.folder, "server", "IP:127.0.0.1", authority)
    skyloom.write("client.lua", CLIENT)
    with socket.create_server(("127.0.0.1", 0)) as listener, contextlib.ExitStack() as cleanup:
        listener.settimeout(PATIENCE)
        origin = f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"
        node = skyloom.start("client", origin=origin, tls_ca=authority.file, **keys)
        link = cleanup.enter_context(listener.accept()[0])
        link.settimeout(PATIENCE)
        if scheme == "https" and handshakes:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate.file, certificate.key)
            link = cleanup.enter_context(context.wrap_socket(link, server_side=True))
        assert link.recv(4096)
        yield node, link


def outcome(node):
    return node.wait_for_log("outcome: (.*)\n")[1]


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize(
    ("scheme", "response", "ending", "expected"),
    [
        ("http", UNTIL_CLOSED, "close", "true 200 half"),
        ("http", UNTIL_CLOSED, "reset", "reset"),
        ("http", SHORT, "close", "hung up"),
        ("http", CHUNKED, "close", "hung up"),
        ("http", CHUNKED, "reset", "reset"),
        ("https", UNTIL_CLOSED, "close_notify", "true 200 half"),
        ("https", UNTIL_CLOSED, "close", "no close_notify"),
        ("https", UNTIL_CLOSED, "reset", "reset"),
        ("https", SIZED, "close", "true 200 half"),
    ],
)
def test_a_body_is_given_only_if_it_is_known_to_be_whole(skyloom, scheme, response, ending, expected, streams):
    with asked(skyloom, scheme, streams=streams) as (node, link):
        link.sendall(response)
        if streams:
            node.wait_for_log("has: half")
        if ending == "reset":
            link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        elif ending == "close_notify":
            link.unwrap().close()
    text = outcome(node)
    assert expected in text and text.startswith("true") == expected.startswith("true")


@pytest.mark.parametrize(
    ("scheme", "response", "streams"), [("https", b"", False), ("http", SHORT, False), ("http", b"", True)]
)
def test_httpc_timeout_ends_each_kind_of_wait(skyloom, scheme, response, streams):
    with asked(skyloom, scheme, handshakes=False, streams=streams, timeout=50) as (node, link):
        link.sendall(response)
        assert outcome(node).startswith("false") and "timed out" in outcome(node)


SLOW_SERVERS = """
local httpc = require "http.httpc"
local skynet = require "skynet"
local socket = require "skynet.socket"
local test = require "skyloom.test"

local function serve(head, drip)
	local listener, _, port = socket.listen("127.0.0.1", 0)
	socket.start(listener, function(id)
		socket.write(socket.start(id), head)
		while drip and socket.write(id, "x") do skynet.sleep(1000) end
	end)
	return "127.0.0.1:" .. port
end

local function expect_time_out(seconds, ...)
	local start = skynet.now()
	local succeeded, problem = pcall(...)
	assert(not succeeded and tostring(problem):find "timed out", problem)
	test.equal((skynet.now() - start) // 100, seconds)
end

test.case("a silent server", function() expect_time_out(30, httpc.get, serve "", "/") end)

test.case("a body that drips", function()
	expect_time_out(300, httpc.get, serve("HTTP/1.1 200 OK\\r\\n\\r\\n", true), "/")
end)

test.case("a stream goes on while it drips", function()
	local stream <close> = httpc.request_stream("GET", serve("HTTP/1.1 200 OK\\r\\n\\r\\n", true), "/")
	for _ = 1, 40 do test.equal(stream:padding(), "x") end
end)

test.case("a stream that stalls", function()
	local origin = serve "HTTP/1.1 200 OK\\r\\n\\r\\n"
	expect_time_out(30, httpc.request_stream("GET", origin, "/"))
	httpc.timeout = 1000
	expect_time_out(30, httpc.request_stream("GET", origin, "/"))
	httpc.timeout = nil
	local patient = httpc.request_stream("GET", origin, "/")
	patient.timeout = 9000
	expect_time_out(90, patient)
end)
"""


def test_with_no_timeout_set_no_request_waits_for_ever(skyloom):
    """On the virtual clock of `skyloom test`."""
    skyloom.write("config.lua", 'start = "main"')
    skyloom.write("main.lua", 'require("skynet").start(function() end)')
    skyloom.write("tests/slow_test.lua", SLOW_SERVERS)
    run = skyloom.run("test")
    assert run.exit_status() == 0 and "4 passed" in run.log(), run.log()
