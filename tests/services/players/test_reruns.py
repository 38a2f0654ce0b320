"""When a command that has met a conflict may run again."""

from harness import code_of
from services.game import lua, on_both_engines, start_lua

# The flags are environment keys, since a call to a service would be a commit point.
READ_AND_WAIT = """
local fund = db.get "fund" or 0
skynet.sleep(0)
if not skynet.getenv "read" then skynet.setenv("read", "yes") end
while not skynet.getenv "written" do skynet.sleep(1) end
"""


@on_both_engines
def test_a_conflict_does_not_repeat_a_call_made_inside_db_transaction(game):
    ada, bob = game.start().guest(), game.guest()
    deliver = 'db.transaction(function() chat("say", player.id, "paid") db.set("fund", fund + 1) end)'
    start_lua(ada, READ_AND_WAIT + deliver)
    lua(bob, 'while not skynet.getenv "read" do skynet.sleep(1) end db.set("fund", 10)')
    lua(bob, 'skynet.setenv("written", "yes")')
    reply = ada.reply()
    assert bob.call("say", text="how many?") == {"lines": 2}
    assert code_of(reply) == "internal"
    assert lua(bob, 'return db.get "fund"') == 10
