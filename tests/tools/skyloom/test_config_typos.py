"""Typos in a config that would have the game run on other settings than were meant."""

import pytest

MAIN = 'require("skynet").start(function() require("skyloom.db").set("a", 1) require("skynet").error "stored" end)'


def test_the_default_file_is_not_opened_in_place_of_a_misspelt_one(skyloom):
    skyloom.write("main.lua", MAIN)
    skyloom.start("main", databse="real.db").expect_refusal('the config has "databse" and no "database"')
    assert not list(skyloom.folder.glob("*.db"))


def test_a_game_may_have_such_a_key_beside_the_real_one(skyloom):
    skyloom.write("main.lua", MAIN)
    skyloom.start("main", databases="3", database="real.db").wait_for_log("stored")


@pytest.mark.parametrize(
    ("main", "keys", "is_warned"),
    [
        ("", {}, True),
        ('error "no map"', {}, True),
        ("", {"harbor": 0, "log_format": "text"}, True),
        ('require("skynet").getenv "loglevel"', {}, False),
        ("", {"log_level": "info"}, False),
        ("", {"harbor": 0, "log_path": "logs", "cluster": "config.lua"}, False),
    ],
    ids=["unread", "failed start", "for Skyloom", "read", "beside the real key", "for Skynet"],
)
def test_a_key_that_is_near_ours_gets_a_warning_unless_it_is_the_games_own(skyloom, main, keys, is_warned):
    skyloom.write("config.lua", "")
    skyloom.write("main.lua", f'require("skynet").start(function() {main} end)')
    node = skyloom.start("main", loglevel="debug", **keys)
    node.wait_for_log("KILL snlua bootstrap|bootstrap failed to start")
    if "error" not in main:
        node.stop()
    assert ("does not read the config key" in node.log()) == is_warned


@pytest.mark.parametrize(("key", "word"), [("log_format", "json"), ("cluster", "nats"), ("watch", "yes")])
def test_a_word_without_quotes_is_refused(skyloom, key, word):
    skyloom.write("main.lua", MAIN)
    skyloom.run(skyloom.write("config.lua", f"\n{key} = {word}")).expect_refusal(f'config.lua:2: "{key}" gets no value')


def test_a_key_may_be_left_unset_on_purpose(skyloom):
    skyloom.write("main.lua", MAIN)
    config = "admin = nil\nlogger = log_file\nmotto = none\nwatch = developing and true"
    skyloom.run(skyloom.write("config.lua", config)).wait_for_log("stored")
