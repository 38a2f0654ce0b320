"""`skyloom new`, and the flags that every command line tool has."""

import json
import re
from pathlib import Path

from harness.browser import Browser


def output(skyloom, *arguments, **options):
    node = skyloom.run(*arguments, **options)
    assert node.exit_status() == 0, node.log()
    return node.log()


def test_a_new_game_passes_its_tests_and_shows_its_page_and_dashboard_in_a_browser(skyloom):
    assert "cd '我的 game/it'\\''s'" in output(skyloom, "new", "我的 game/it's")
    folder = skyloom.folder / "我的 game/it's"
    assert "2 passed, 0 failed" in output(skyloom, "test", "--repeat", "5", cwd=folder)
    libraries = json.loads((folder / ".luarc.json").read_text())["workspace.library"]
    types = "".join(file.read_text() for library in libraries for file in Path(library).rglob("*.lua"))
    assert all(each in types for each in ("@meta skynet\n", "@class skyloom.Player\n", "@class skynet.Requests\n"))

    port = skyloom.free_port()
    node = skyloom.run("run", "--set", f"port={port}", cwd=folder)
    page = Browser()
    try:
        page.driver.get(node.wait_for_log(rf"play at (http://127.0.0.1:{port})")[1])
        page.expect("#ore", "20")
        page.click("button")
        page.expect("#gold", "1")
        assert page.errors() == []
        page.driver.get(node.wait_for_log(r"the dashboard is at (http://127.0.0.1:\d+/)")[1])
        page.expect("#state", "ready")
    finally:
        page.driver.quit()
    node.stop()


def test_a_games_folder_may_have_the_marks_of_a_search_path_in_its_name(skyloom):
    output(skyloom, "new", "why? this;one")
    assert "2 passed, 0 failed" in output(skyloom, "test", "why? this;one")
    skyloom.write("why? this;one/service/own/beside.lua", 'return debug.getinfo(1, "S").source')
    skyloom.write(
        "why? this;one/service/own/init.lua",
        'print(require "beside", io.open(package.searchpath("player", package.path)) ~= nil) require "absent"',
    )
    node = skyloom.run("why? this;one/config.lua", "--set", "start=own")
    node.expect_refusal("no file 'why? this;one/absent.lua'")
    assert "@why? this;one/service/own/beside.lua\ttrue" in node.log()


def test_new_takes_an_empty_folder_and_overwrites_nothing(skyloom):
    output(skyloom, "new", ".")
    edited = skyloom.write("player.lua", "mine")
    for name in (".", "player.lua"):
        skyloom.run("new", name).expect_refusal("is not an empty folder")
    skyloom.run("new", "player.lua/game").expect_refusal("Not a directory")
    assert edited.read_text() == "mine"


def test_help_version_and_a_mistyped_command(skyloom):
    assert re.fullmatch(r"skyloom \d+\.\d+\.\d+\n", output(skyloom, "--version"))
    assert {"new", "test", "run"} <= set(re.findall(r"^  (\w+) ", output(skyloom, "--help"), re.M))
    assert "--seed" in output(skyloom, "test", "--help")
    skyloom.run("tset").expect_refusal('"tset" is neither a command nor a config file')
    skyloom.run("new").expect_refusal("NAME is required")
