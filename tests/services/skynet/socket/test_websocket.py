"""RFC 6455 on `http.websocket`. After each test a fresh client must still be served."""

import struct

import pytest

from harness import WebSocket, pattern
from harness.websocket import (
    BINARY,
    CLOSE,
    CONTINUE,
    HEADERS,
    KEY,
    MASK,
    PING,
    PONG,
    TEXT,
    close_frame,
    fragments,
    frame,
    request,
)

GREETING = "héllo, 世界 🎮".encode()


@pytest.fixture
def port(skyloom):
    node = skyloom.serve("ws_echo")
    yield node.port
    node.websocket().echo()


def connect(port):
    return WebSocket(port).upgrade()


def refused(port, *frames, codes=(1002,)):
    """The frames fail a working connection, and a good message after them gets no answer."""
    connect(port).echo().send(*frames, frame(BINARY, b"too late")).expect_close(*codes)


def test_empty_message(port):
    """A message of no bytes is a message."""
    connect(port).echo(b"").echo()


def test_length_125(port):
    """The longest 7-bit length comes back in that form (5.2)."""
    connect(port).echo(pattern(125))


def test_length_126(port):
    """The shortest 16-bit length comes back in that form."""
    connect(port).echo(pattern(126))


def test_length_65535(port):
    """The longest 16-bit length comes back in that form."""
    connect(port).echo(pattern(65535))


def test_length_65536(port):
    """The shortest 64-bit length comes back whole."""
    connect(port).echo(pattern(65536))


def test_length_200000(port):
    """A message that spans many reads comes back whole."""
    connect(port).echo(pattern(200000))


def test_types_are_kept(port):
    """Text stays text, and binary may hold any byte."""
    connect(port).echo(GREETING, TEXT).echo(bytes(range(256)))


def test_many_frames_in_one_write(port):
    """300 messages sent at once come back in order."""
    client = connect(port).send(*(frame(BINARY, pattern(size)) for size in range(1, 301)))
    for size in range(1, 301):
        client.expect_message(BINARY, pattern(size))


def test_byte_at_a_time(port):
    """A frame may arrive one byte at a time."""
    connect(port).trickle(frame(BINARY, pattern(130))).expect_message(BINARY, pattern(130))


def test_fragments_keep_the_first_type(port):
    """A fragmented message has the type of its first frame (5.4)."""
    client = connect(port).send(*fragments(TEXT, b"one ", b"two ", b"three"), *fragments(BINARY, b"\xff", b"\xfe"))
    client.expect_message(TEXT, b"one two three").expect_message(BINARY, b"\xff\xfe")


def test_empty_fragments(port):
    """The first and the last fragment may be empty."""
    connect(port).send(*fragments(BINARY, b"", b"middle", b"")).expect_message(BINARY, b"middle")


def test_ping_between_fragments(port):
    """A ping inside a message is answered before the message ends."""
    first, last = fragments(BINARY, b"first ", b"last")
    client = connect(port).send(first, frame(PING, b"there?")).expect_message(PONG, b"there?")
    client.send(last).expect_message(BINARY, b"first last")


def test_continuation_of_nothing(port):
    """A continuation frame needs a message to continue."""
    refused(port, frame(CONTINUE, b"orphan"))


def test_new_message_inside_a_message(port):
    """Messages may not interleave (5.4, 10.7)."""
    refused(port, frame(BINARY, b"first", fin=False), frame(BINARY, b"second"))


def test_ping_payload_is_echoed(port):
    """A pong carries its ping's payload, from 0 to 125 bytes (5.5.3)."""
    client = connect(port)
    for payload in b"", b"\x00\xff\xfe", pattern(125):
        client.send(frame(PING, payload)).expect_message(PONG, payload)


def test_unsolicited_pong(port):
    """A pong that answers nothing is ignored."""
    connect(port).send(frame(PONG, b"heartbeat")).echo()


def test_long_ping(port):
    """A control frame holds at most 125 bytes (5.5)."""
    refused(port, frame(PING, pattern(126)), codes=(1002, 1009))


def test_fragmented_ping(port):
    """A control frame may not be fragmented."""
    refused(port, *fragments(PING, b"one", b"two"))


def test_reserved_bits(port):
    """Each reserved bit fails a connection that agreed on no extension (5.2)."""
    for bit in 4, 2, 1:
        refused(port, frame(BINARY, b"reserved", rsv=bit))


def test_reserved_data_opcodes(port):
    """Opcodes 3 to 7 fail the connection."""
    for opcode in range(3, 8):
        refused(port, frame(opcode, b"reserved"))


def test_reserved_control_opcodes(port):
    """Opcodes 11 to 15 fail the connection."""
    for opcode in range(11, 16):
        refused(port, frame(opcode))


def test_unmasked_frame(port):
    """A server must close on a frame that is not masked (5.1)."""
    refused(port, frame(BINARY, b"in the clear", mask=b""))


def test_enormous_length(port):
    """A header that claims 2^62 bytes is refused without waiting for them (10.4)."""
    refused(port, struct.pack(">BBQ", 0x82, 0xFF, 1 << 62) + MASK, codes=(1009, 1002))


def test_character_split_across_fragments(port):
    """Only the whole message has to be valid UTF-8 (5.6)."""
    connect(port).send(*fragments(TEXT, *(bytes([byte]) for byte in GREETING))).expect_message(TEXT, GREETING)


def test_invalid_utf8(port):
    """Stray, overlong and surrogate sequences in text fail the connection (8.1)."""
    for bad in b"\xff", b"\x80", b"\xc0\xaf", b"\xed\xa0\x80":
        refused(port, frame(TEXT, b"good " + bad + b" good"), codes=(1007,))


def test_invalid_utf8_across_fragments(port):
    """A sequence that turns bad in the next fragment fails the connection."""
    refused(port, *fragments(TEXT, b"good \xe4\xb8", b"( good"), codes=(1007,))


def test_invalid_utf8_in_close_reason(port):
    """A close whose reason is not UTF-8 is not confirmed as a normal one."""
    refused(port, close_frame(1000, b"bye \xed\xa0\x80"), codes=(1007, 1002))


def test_close_without_code(port):
    """An empty close gets a close, and then the server ends the TCP connection (5.5.1)."""
    connect(port).send(frame(CLOSE)).expect_close(None, 1000)


def test_close_code_is_echoed(port):
    """The answer repeats the code; without one a browser reports 1005."""
    connect(port).send(close_frame(1000, GREETING)).expect_close(1000)


def test_valid_close_codes(port):
    """Defined and application codes are not protocol errors (7.4)."""
    for code in 1001, 1003, 1007, 1008, 1009, 1010, 1011, 4000, 4999:
        connect(port).send(close_frame(code)).expect_close(code, 1000, None)


def test_invalid_close_codes(port):
    """Codes that may not be sent are not sent back."""
    for code in 0, 999, 1005, 1006, 1015:
        refused(port, close_frame(code))


def test_nothing_after_close(port):
    """Frames after a close get no answer."""
    connect(port).send(close_frame(1000), frame(PING), frame(BINARY, b"too late")).expect_close(1000, None)


def test_handshake_byte_at_a_time(port):
    """The request may arrive one byte at a time."""
    WebSocket(port).trickle(request()).expect_upgrade().echo()


def test_lower_case_headers(port):
    """Proxies lower the case of header names and of `upgrade`."""
    lowered = {name.lower(): value for name, value in HEADERS.items()} | {"connection": "upgrade"}
    WebSocket(port).send(request(dict.fromkeys(HEADERS) | lowered)).expect_upgrade().echo()


def test_connection_header_is_a_list(port):
    """Firefox sends `Connection: keep-alive, Upgrade`."""
    WebSocket(port).send(request({"Connection": "keep-alive, Upgrade"})).expect_upgrade().echo()


def test_query_string(port):
    """The target may have a path and a query."""
    WebSocket(port).send(request(line="GET /play/7?token=a%20b&v=2 HTTP/1.1")).expect_upgrade().echo()


def test_extensions_offered(port):
    """Browsers offer compression; the server may take it or leave it."""
    client = WebSocket(port).send(request({"Sec-WebSocket-Extensions": "permessage-deflate; client_max_window_bits"}))
    client.expect_upgrade(extensions=("permessage-deflate",)).send(frame(PING, b"hi")).expect_message(PONG, b"hi")


def test_subprotocols_offered(port):
    """The server picks one of the offered subprotocols or none (4.2.2)."""
    client = WebSocket(port).send(request({"Sec-WebSocket-Protocol": "game.v2, game.v1"}))
    client.expect_upgrade(protocols=("game.v2", "game.v1")).echo()


def test_plain_http_request(port):
    """A request that asks for no upgrade gets an HTTP error (4.2.1)."""
    WebSocket(port).send(request(dict.fromkeys(HEADERS) | {"Host": "127.0.0.1"})).expect_http_error()


def test_missing_upgrade_header(port):
    """A key alone does not make an upgrade request."""
    WebSocket(port).send(request({"Upgrade": None})).expect_http_error()


def test_missing_or_short_key(port):
    """The key must be there and decode to 16 bytes."""
    for key in None, KEY[:8]:
        WebSocket(port).send(request({"Sec-WebSocket-Key": key})).expect_http_error()


def test_post_request(port):
    """Only GET upgrades."""
    WebSocket(port).send(request({"Content-Length": "0"}, "POST / HTTP/1.1")).expect_http_error()


def test_unknown_version(port):
    """An unknown version gets an error that lists the known one (4.4)."""
    headers = WebSocket(port).send(request({"Sec-WebSocket-Version": "99"})).expect_http_error()
    assert headers["sec-websocket-version"] == "13"


def test_frames_right_behind_the_request_are_kept(port):
    client = WebSocket(port).send(request(), frame(BINARY, b"one"), frame(BINARY, b"two")).expect_upgrade()
    client.expect_message(BINARY, b"one").expect_message(BINARY, b"two")


def test_endless_headers_are_refused(port):
    client = WebSocket(port).send(b"GET / HTTP/1.1\r\n", b"X-Filler: 0123456789\r\n" * 5000)
    assert client.response()[0] == 431


def test_the_message_limit_counts_all_fragments(skyloom):
    node = skyloom.serve("ws_echo", websocket_message_bytes=2000)
    node.websocket().echo(pattern(2000))
    refused(node.port, *fragments(BINARY, pattern(1000), pattern(1001)), codes=(1009,))


def test_the_lenient_key_admits_unmasked_frames_and_binary_as_text(skyloom):
    client = skyloom.serve("ws_echo", websocket_lenient=True).websocket()
    client.send(frame(TEXT, b"\xff\x00", mask=b"")).expect_message(TEXT, b"\xff\x00")


def test_the_log_names_the_lenient_key_to_a_game_that_needs_it(skyloom):
    node = skyloom.serve("ws_echo")
    refused(node.port, frame(BINARY, b"in the clear", mask=b""))
    node.wait_for_log("not masked.*websocket_lenient")
