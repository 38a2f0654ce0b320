"""Declared arguments."""

import pytest

from harness import expect_same
from services.game import expect_state

DECLARED = """arguments = { trade = {
    amount = { type = "integer", min = 1, max = 100 },
    price = { type = "number", min = 0, optional = true },
    note = { type = "string", min_length = 1, max_length = 3, optional = true },
    side = { type = "string", one_of = { "buy", "sell" }, optional = true },
    rush = { type = "boolean", optional = true },
    extra = { type = "any", optional = true },
    goods = { type = "list", max_length = 2, optional = true,
        items = { type = "object", fields = { id = "integer" } } },
} },"""


def declare(game, text):
    game.add("function command.trade(player, args) player.state.gold = player.state.gold + 1 return args end")
    return game.edit("commands = command,", f"commands = command, {text}")


def test_a_request_that_breaks_a_rule_is_refused_by_its_field_before_the_command_runs(game):
    player = declare(game, DECLARED).start().guest()
    for args, message in [
        ({"amount": None}, '"amount" is missing'),
        ({"amount": -5}, '"amount" must be at least 1'),
        ({"amount": 101}, '"amount" must be at most 100'),
        *[({"amount": value}, '"amount" must be an integer') for value in (1.5, "5", "NaN", True, [5], 2**63, 1e300)],
        ({"price": -0.01}, '"price" must be at least 0'),
        ({"price": "1"}, '"price" must be a number'),
        ({"note": ""}, '"note" must be at least 1 characters long'),
        ({"note": "four"}, '"note" must be at most 3 characters long'),
        ({"note": 1}, '"note" must be a string'),
        ({"side": "steal"}, '"side" must be one of buy, sell'),
        ({"rush": 0}, '"rush" must be true or false'),
        ({"goods": {"1": {"id": 1}}}, '"goods" must be a list'),
        ({"goods": [{"id": 1}] * 3}, '"goods" must be at most 2 items long'),
        ({"goods": [None, {"id": 1}]}, '"goods[1]" is missing'),
        ({"goods": [[1]]}, '"goods[1]" must be an object'),
        ({"goods": [{"id": 1}, {"id": "x"}]}, '"goods[2].id" must be an integer'),
    ]:
        assert player.expect_error("bad_request", "trade", **{"amount": 1} | args)["error"]["message"] == message
    for text in b"NaN", b"-Infinity", b"1e999":
        reply = player.send(b'{"id": 99, "cmd": "trade", "args": {"amount": 1, "price": %s}}' % text).reply()
        assert reply["error"]["code"] == "bad_request"
    expect_state(player, 0)


def test_a_command_gets_just_the_declared_fields(game):
    player = declare(game, DECLARED).start().guest()
    good = {"amount": 100, "price": 0.5, "note": "剑与盾", "side": "buy", "rush": False, "extra": [{}], "goods": []}
    expect_same(player.call("trade", **good), good)
    got = player.call("trade", amount=1.0, admin=True, goods=[{"id": 2.0, "free": True}])
    expect_same(got, {"amount": 1, "goods": [{"id": 2}]})
    player.call("dig", undeclared="commands take anything")


@pytest.mark.parametrize(
    ("declared", "text"),
    [
        ("trad = {}", '"arguments" names "trad"'),
        ('trade = { amount = "int" }', "arguments.trade.amount must have a type"),
        ('trade = { "integer" }', "by the fields' names"),
        ('trade = { amount = { type = "integer", minimum = 1 } }', 'arguments.trade.amount has no option "minimum"'),
        ('trade = { note = { type = "string", max = 5 } }', 'arguments.trade.note has no option "max"'),
        ('trade = { amount = { type = "number", min = 2, max = 1 } }', "arguments.trade.amount allows no value"),
    ],
)
def test_a_mistake_in_a_declaration_ends_the_start(game, declared, text):
    declare(game, f"arguments = {{ {declared} }},").refuse_to_start(text)
