"""What the dashboard asks about players: searches, parts of a state, kicks and bans."""

import contextlib
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import AdminPort, wait_until
from services.game import connect, lua, on_both_engines, start_lua

NAMES = ["Élodie", "ДАША", "ΟΔΥΣΣΕΥΣ", "爱丽丝", "𐐔𐐯𐑅", "a*b", "a?b", "a[b]", "a.b", "a\\b", "a_b%", "(a|b)^$", "axb"]
ENDLESS_NAMES = """CREATE VIEW skyloom_credentials AS WITH RECURSIVE every (player) AS
    (SELECT 1 UNION ALL SELECT player + 1 FROM every) SELECT '' AS kind, 'x' || player AS name, player FROM every"""
LARGE_STATE = r"""local state = player.state
    state.bag, state.text, state.deep = {}, ("文"):rep(30000) .. "\0\255", { { { { { { { "bottom" } } } } } } }
    for index = 1, 450 do state.bag[index] = { id = index } end
    state.keys = {}
    for index, key in ipairs { 1, "1", 1.5, true, math.maxinteger, "\255", ("k"):rep(99999), "" } do
        state.keys[key] = { index, {} }
    end"""


@pytest.fixture
def admin(game):
    port = AdminPort(game.launcher.free_port())
    game.start(admin=f"127.0.0.1:{port.port}", database_timeout=600)
    return port


@on_both_engines
def test_a_search_ignores_case_in_any_script_and_takes_signs_as_they_are(game, admin):
    for name in NAMES:
        game.sql("INSERT INTO skyloom_credentials VALUES ('password', ?, ?, '')", name, game.guest().id)

    def found(query):
        return [row["logins"][0]["name"] for row in admin.ask("players", query=query)]

    for query, name in zip(["éLOD", "даш", "δυσσευς", "丽", "𐐼𐐇"], NAMES, strict=False):
        assert found(query) == [name]
    for name in NAMES:
        assert found(name.upper()) == found(name.lower()) == [name]


@on_both_engines
def test_saves_and_the_games_own_calls_go_on_during_a_search(game, admin):
    player = game.guest()
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as cleanup:
        cleanup.callback(game.node.kill)
        if game.postgres:
            cleanup.enter_context(contextlib.closing(other := connect(game.database)))
            other.cursor().execute("LOCK skyloom_credentials")
        else:
            game.sql("DROP TABLE skyloom_credentials")
            game.sql(ENDLESS_NAMES)
        idle = game.node.cpu_seconds()
        search = pool.submit(admin.answer, "players", query="ada")
        if game.postgres:
            wait_until(lambda: game.sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "the search to wait")
        else:
            wait_until(lambda: game.node.cpu_seconds() > idle + 0.2, "the search to run")
        lua(player, 'player.state.gold = 3 player:save() db.set("key", 1)')
        assert not search.done()


def test_a_kick_or_an_unban_that_does_nothing_says_so_and_is_not_logged(game, admin):
    player = game.guest()
    assert "is not banned" in admin.answer("unban", player=player.id)["error"]
    assert admin.ask("kick", player=player.id)["status"] == "offline"
    assert "is not logged in" in admin.answer("kick", player=player.id)["error"]
    assert "ban" in admin.ask("ban", player=player.id, seconds=60)
    assert "ban" not in admin.ask("unban", player=player.id)
    assert "is not banned" in admin.answer("unban", player=player.id)["error"]
    game.sql("UPDATE skyloom_players SET banned_until = 1")
    assert "is not banned" in admin.answer("unban", player=player.id)["error"]
    for action in "kick", "ban", "unban":
        assert admin.answer(action, player=99) == {"error": "no player has the id 99"}
    game.node.stop()
    assert re.findall(r"the dashboard has (\w+)", game.node.log()) == ["kicked", "banned", "lifted"]


@pytest.mark.parametrize("where", ["live", "stored", "unstorable"])
def test_every_part_of_a_large_state_can_be_fetched(game, admin, where):
    player = game.guest()
    lua(player, LARGE_STATE)
    if where == "unstorable":  # it can be so only while a handler waits
        spoil = "player.state.itself, player.state.spell = player.state, print"
        start_lua(player, f'{spoil} skynet.error "spoilt" skynet.wait()')
        game.node.wait_for_log("spoilt")
    if where == "stored":
        player.logout()

    def pages(*path):
        start = 0
        while start is not None:
            page = admin.ask("player_state", player=player.id, path=path, **{"from": start})
            assert page["is_live"] == (where != "stored")
            start = page.get("next")
            yield page

    def entries(*path):
        return [entry for page in pages(*path) for entry in page["entries"]]

    top = {entry["key"]: entry for entry in entries()}
    assert [top["gold"]["text"], top["gold"]["is_cut"], top["bag"]["size"]] == ["0", False, 450]
    assert [entry["text"] for entry in entries(top["bag"]["step"])] == [f"{{ id = {n} }}" for n in range(1, 451)]
    assert "".join(page["text"] for page in pages(top["text"]["step"])) == "文" * 30000 + r"\0\xff"
    path, entry = [], top["deep"]
    while entry["is_cut"]:
        [entry] = entries(*(path := [*path, entry["step"]]))
    assert entry["text"] == '{ "bottom" }'
    keys = top["keys"]["step"]
    assert sorted(entries(keys, entry["step"])[0]["text"] for entry in entries(keys)) == list("12345678")
    for arguments, text in ({"path": ["i7"]}, "is gone"), ({"path": [7]}, "steps"), ({"from": -1}, "0 or more"):
        assert text in admin.answer("player_state", player=player.id, **arguments)["error"]
    game.node.kill()
