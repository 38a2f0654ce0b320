"""A node that runs game/, and clients that follow their rooms."""

import re
from pathlib import Path

from harness import Launcher, Player, wait_until
from harness.websocket import BINARY

GAME = Path(__file__).parent / "game"


def lua(player: Player, code, **args):
    """Runs code in the player's agent."""
    return player.call("lua", code=code, **args)


def signal(player: Player, name):
    """Ends a room's `await(name)`."""
    lua(player, f'require("skynet.datacenter").set("{name}", true)')


def next_push(player: Player, name):
    """Passes over other pushes, and acknowledges frames."""
    while True:
        push = player.push()
        if push["push"] == "sys.state":
            player.send({"cmd": "sys.ping", "ack": {"frame": push["data"]["frame"]}})
        if push["push"] == name:
            return push["data"]


def next_frame(player: Player):
    """Without its numbers."""
    return {part: value for part, value in next_push(player, "sys.state").items() if part not in ("frame", "tick")}


def next_binary(player: Player):
    opcode, payload = player.link.receive()
    assert (opcode, payload[0]) == (BINARY, 1)
    return payload


class RoomGame:
    def __init__(self, launcher: Launcher):
        self.launcher = launcher
        launcher.copy(GAME)

    def kind(self, name, fields):
        self.launcher.write(f"{name}.lua", f'return require "probe" {{ {fields} }}')
        return self

    def start(self, **keys):
        self.node = self.launcher.play(**{"thread": 2} | keys)
        self.host = self.node.guest()
        return self

    def rooms(self, call, **args):
        """Runs a call of skyloom.rooms."""
        return lua(self.host, f"return rooms.{call}", **args)

    def create(self, kind="hall", **options):
        return self.rooms("create(args.kind, args.options)", kind=kind, options=options)

    def inside(self, room, code):
        return self.rooms('call(args.room, "lua", { code = args.inner })', room=room["id"], inner=code)

    def seat(self, room, data=None, tcp=False):
        """A new player who has joined, and has read its snapshot."""
        player = self.node.guest(tcp)
        player.call("join", room=room["id"], data=data)
        player.snapshot = next_frame(player)
        return player

    def seat_for_binary(self, room):
        """A new player who has asked for binary frames, and has read none."""
        player = self.node.player()
        player.enter("sys.guest", frames="binary")
        self.rooms("join(args.id, args.room)", id=player.id, room=room["id"])
        return player

    def resume(self, old, **args):
        player = self.node.player()
        player.last_request = old.last_request
        player.welcome = player.enter("sys.resume", **{"token": old.token, "session": old.session} | args)
        return player

    def hooks(self):
        return re.findall(r"hook: (.*)", self.node.log())

    def expect_hooks(self, *hooks):
        wait_until(lambda: len(self.hooks()) >= len(hooks), f"the hooks {hooks}")
        assert self.hooks() == list(hooks)
