"""The command of the tests that kill real servers, and the books that they check. No trade calls `save()`."""

from harness import code_of

MODULUS = 2**31 - 1
TABLE = """require("skyloom.db").migrate("trades", {
    "CREATE TABLE receipts (player BIGINT, number BIGINT, gold BIGINT NOT NULL, PRIMARY KEY (player, number))",
})
"""
# `chain` is a hash of the numbers of the player's trades, in their order. Gold starts at 0, and may go below.
TRADE = f"""
function command.trade(player, args)
    local state = player.state
    local function spend(on)
        state.gold, state[on] = state.gold - args.amount, (state[on] or 0) + args.amount
    end
    state.chain = ((state.chain or 0) * 1000003 + args.number) % {MODULUS}
    if args.gives then
        player:post(args.to, "gift", {{ amount = args.amount }})
        state.gold = state.gold - args.amount
    end
    if args.banks then
        spend "banked"
        db.execute("INSERT INTO receipts VALUES (?, ?, ?)", player.id, args.number, args.amount)
    end
    if args.donates then
        db.set("fund", (db.get "fund" or 0) + args.amount)
        spend "donated"
    end
    if args.ending == "refuse" then agent.refuse "planned" end
    if args.ending == "raise" then error "a planned error" end
    return {{ chain = state.chain }}
end
"""


def add_trades(game):
    return game.add(TRADE).edit("gateway.open", TABLE + "gateway.open", "main.lua")


class Book:
    """What one client knows of its trades: every chain that its player may have."""

    def __init__(self, dice):
        self.dice, self.sent, self.acknowledged, self.chains = dice, 0, 0, {0}

    def trade(self, player, partners):
        """Returns "ok", "unconfirmed", "planned" for a failure that it has asked for, or else the error's code."""
        self.sent += 1
        ending = self.dice.choice(["ok"] * 6 + ["refuse", "raise"])
        args = {
            "number": self.sent,
            "ending": ending,
            "to": self.dice.choice(partners),
            "amount": self.dice.randint(1, 9),
        }
        args |= {"gives": self.dice.random() < 0.5, "banks": self.dice.random() < 0.25}
        args |= {"donates": self.dice.random() < 0.25}
        before = self.chains
        after = {(chain * 1000003 + self.sent) % MODULUS for chain in before} if ending == "ok" else set()
        self.chains = before | after  # in case no reply comes
        reply = player.ask("trade", **args)
        player.pushes.clear()
        if not reply["ok"]:
            if code_of(reply) != "internal":
                self.chains = before
            planned = {"refuse": "planned", "raise": "internal"}.get(ending)
            return "planned" if code_of(reply) == planned else code_of(reply)
        chain = reply["result"]["chain"]
        assert chain in after, f"audit: trade {self.sent} of player {player.id} builds on other trades than it should"
        if reply.get("unconfirmed"):
            self.chains = before | {chain}
            return "unconfirmed"
        self.chains, self.acknowledged = {chain}, self.acknowledged + 1
        return "ok"

    def check(self, player, reply):
        """`reply` is that to `look`."""
        chain = reply["result"].get("chain", 0)
        assert chain in self.chains, f"audit: player {player.id} lacks an acknowledged trade, or has a failed one"
        if not reply.get("unconfirmed"):
            self.chains = {chain}


def audit(game, players, books):
    """Nobody may be trading, and no letter may be on its way."""
    replies = [player.ask("look") for player in players]
    for player, book, reply in zip(players, books, replies, strict=True):
        book.check(player, reply)
    states = [reply["result"] for reply in replies]
    banked = {player.id: state["banked"] for player, state in zip(players, states, strict=True) if "banked" in state}
    rows = dict(game.sql("SELECT player, sum(gold) FROM receipts GROUP BY player"))
    assert rows == banked, "audit: the rows differ from the states"
    fund = players[0].call("lua", code='return db.get "fund" or 0')
    assert fund == sum(state.get("donated", 0) for state in states), "audit: the key differs from the states"
    assert sum(state["gold"] for state in states) + sum(rows.values()) + fund == 0, "audit: the gold does not add up"
