"""Clients that come from far away, through a proxy or over TLS, and the options that go with them."""

import ssl

from harness import Client, Player, WebSocket, websocket
from services.game import Game

BEHIND_A_PROXY = 'trusted_proxies = { "127.0.0.1" }'


def limited(game: Game, **limits) -> Game:
    return game.options(f"limits = {{ {', '.join(f'{name} = {value}' for name, value in limits.items())} }}")


def on_start(game: Game, lua) -> Game:
    """Runs `lua` in the main service, before the ports open."""
    return game.edit("\tgateway.open {", f"{lua}\n\tgateway.open {{", "main.lua")


def knock(game: Game, headers) -> WebSocket:
    """Asks for a WebSocket, and leaves the answer unread."""
    return WebSocket(game.node.port).send(websocket.request(headers))


def visitor(game: Game, address) -> Player:
    """A client with that address, in a game that is BEHIND_A_PROXY."""
    return Player(knock(game, {"X-Forwarded-For": address}).expect_upgrade())


def secure(client: Client, context: ssl.SSLContext):
    client.reader.close()
    client.socket = context.wrap_socket(client.socket, server_hostname="localhost")
    client.reader = client.socket.makefile("rb")
    return client


def http(game: Game, line, body=b"", **headers) -> Client:
    """Sends a request, such as "GET /", on a new connection."""
    fields = {"Host": "127.0.0.1", "Content-Length": len(body)} | headers
    head = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return game.node.connect().send(f"{line} HTTP/1.1\r\n{head}\r\n".encode(), body)


def answer(client: Client):
    """The status, the headers and the body."""
    status, headers = client.response()
    return status, headers, client.read(int(headers.get("content-length", 0)))
