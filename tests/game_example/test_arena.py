import re
import shutil
import subprocess

from harness import HOME
from services.game import sql
from services.rooms.room_game import next_push


def test_the_arena_passes_its_own_tests(skyloom):
    run = skyloom.run("test", HOME / "game_example")
    assert run.exit_status(240) == 0, run.log()


def test_the_page_predicts_a_flight_as_the_server_flies_it(skyloom):
    skyloom.copy(HOME / "game_example")
    here = HOME / "tests/game_example"
    shutil.rmtree(skyloom.folder / "tests")
    skyloom.write("tests/record_test.lua", (here / "record_flight.lua").read_text())
    run = skyloom.run("test", skyloom.folder)
    assert run.exit_status(240) == 0, run.log()
    shutil.copy(skyloom.folder / "web/flight.js", skyloom.folder / "flight.mjs")
    script = shutil.copy(here / "compare_flight.mjs", skyloom.folder)
    done = subprocess.run(["node", script], cwd=skyloom.folder, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr


def test_its_bots_play(skyloom):
    skyloom.copy(HOME / "game_example")
    url = f"ws://127.0.0.1:{skyloom.play().port}"
    bots = skyloom.run("bots", "bot.lua", "--url", url, "--count", "3", "--duration", "1", "--timeout", "60")
    assert bots.exit_status(120) == 0, bots.log()


def test_a_bot_can_mirror_its_room_and_keeps_the_frames_coming(skyloom):
    skyloom.copy(HOME / "game_example")
    script = """return function(bot)
        bot:mirror()
        bot:call "sys.guest"
        local room = bot:call "play"
        for _ = 1, 45 do bot:wait "sys.state" end -- more than are sent without an acknowledgement
        local own = {}
        for _, thing in pairs(bot.room.entities) do own[#own + 1] = thing.charge and thing.owner end
        assert(bot.room.id == room.id and #own == 1 and own[1] == bot.id)
    end"""
    url = f"tcp://127.0.0.1:{skyloom.play().port2}"
    bots = skyloom.run("bots", skyloom.write("seer.lua", script), "--url", url, "--count", "2", "--duration", "600")
    assert bots.exit_status(120) == 0, bots.log()


def test_a_drain_lets_the_round_end_and_starts_no_other(skyloom):
    skyloom.copy(HOME / "game_example")
    rules = (skyloom.folder / "rules.lua").read_text()
    skyloom.write("rules.lua", re.sub(r"(round|podium)_seconds = \d+", r"\1_seconds = 0.5", rules))
    player = skyloom.play(control="node.socket").guest()
    player.call("play")
    drain = skyloom.run("drain", "--control", skyloom.folder / "node.socket")
    assert next_push(player, "sys.left")["message"] == "the arena is moving"
    assert (drain.exit_status(), drain.log()) == (0, "drained\n")


def test_a_player_with_a_long_id_can_keep_its_first_name(skyloom):
    skyloom.copy(HOME / "game_example")
    node = skyloom.play()
    node.guest()
    sql(skyloom.folder / "game.db", "UPDATE sqlite_sequence SET seq = ? WHERE name = 'skyloom_players'", 10**12)
    player = node.guest()
    name = player.call("look")["profile"]["name"]
    assert player.id > 10**12 and player.call("rename", name=name)["name"] == name
