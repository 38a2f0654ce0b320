"""The first game with one agent, a table, a board and a service, and globals for the code that a test runs in it."""

from services.game import Game, lua, start_lua

GLOBALS = """
service, rooms = require "skyloom.service", require "skyloom.rooms"
board = require("skyloom.leaderboards").board("points", { keep = "sum" })

-- Unlike `chat("await")`, this is no commit point.
flags = {}
function await(flag)
	flags["at " .. flag] = true
	while not flags[flag] do skynet.sleep(1) end
end

function earn(player, gold) player.state.gold = player.state.gold + gold end

-- One effect of each kind.
function affect(player, amount)
	earn(player, amount)
	player:post(player.id, "receipt", amount)
	player:push("pushed", amount)
	gateway.push(player.id, "pushed", amount)
	gateway.broadcast("all", "pushed", amount)
	board:submit(player.id, amount)
	db.execute("INSERT INTO lots VALUES (?, ?)", player.id, amount)
	db.set("key", (db.get "key" or 0) + amount)
end

function mail.receipt(player, amount) player.state.receipts = (player.state.receipts or 0) + amount end
function mail.lua(player, code) command.lua(player, { code = code }) end
"""
CLERK = """
local skynet, db, service = require "skynet", require "skyloom.db", require "skyloom.service"
service.start { commands = {
	lua = function(code) return assert(load("local skynet, db, service = ... " .. code))(skynet, db, service) end,
} }
"""


def extend(game: Game):
    game.launcher.write("clerk.lua", CLERK)
    migrate = 'require("skyloom.db").migrate("market", { "CREATE TABLE lots (seller BIGINT, amount BIGINT)" })'
    game.edit("gateway.open {", f"{migrate}\n\tgateway.open {{", "main.lua").options("agents = 1")
    game.edit('chat("join", player.id)', 'gateway.join(player.id, "all")').edit('chat("leave", player.id)', "")
    return game.add(GLOBALS)


def option(game: Game, text):
    """Adds options to `agent.start`."""
    return game.edit("mail = mail,", f"mail = mail, {text},")


def start_waiting(player, witness, code, flag):
    """Sends a command, and returns once it has come to `await(flag)`."""
    start_lua(player, code)
    lua(witness, f'await "at {flag}"')


def raise_flag(player, flag):
    lua(player, f'flags["{flag}"] = true')


def gold_of(player):
    return player.call("look")["gold"]


def pushes_so_far(player):
    """The data of the pushes of all that has run, and of the letters that it has posted to this player."""
    lua(player, """player:post(player.id, "lua", 'player:push "no more"')""")
    found = []
    while (push := player.push())["push"] != "no more":
        found.append(push.get("data"))
    return found


def expect_effects(player, *amounts):
    """Just these calls of `affect` stand, and their pushes are the unread ones."""
    assert pushes_so_far(player) == [amount for amount in amounts for _ in range(3)]
    expect_totals(player, sum(amounts))


def expect_totals(player, total):
    code = """local rows, entry = 0, board:rank(player.id)
        for _, lot in ipairs(db.query "SELECT amount FROM lots") do rows = rows + lot.amount end
        return { gold = player.state.gold, letters = player.state.receipts or 0, score = entry and entry.score or 0,
            rows = rows, key = db.get "key" or 0 }"""
    assert lua(player, code) == dict.fromkeys(["gold", "letters", "score", "rows", "key"], total)


def fail(player, code, error="internal", **args):
    return player.expect_error(error, "lua", code=code, **args)
