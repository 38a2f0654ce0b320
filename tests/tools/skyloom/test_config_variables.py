"""`$NAME` in a config file."""

import pytest

MAIN = """local skynet = require "skynet.manager"
skynet.start(function()
    for key in skynet.getenv "shown":gmatch "%S+" do io.open(key, "wb"):write(skynet.getenv(key)):close() end
    skynet.abort()
end)"""


def values(skyloom, config, keys, **env):
    skyloom.write("main.lua", MAIN)
    node = skyloom.run(skyloom.write("config.lua", f'shown = "{" ".join(keys)}"\n{config}'), env=env)
    assert node.exit_status() == 0
    return {key: (skyloom.folder / key).read_bytes().decode() for key in keys}


@pytest.mark.parametrize(
    "secret",
    [r"a\tb\\c\65", "end\\", "\n one\r\ntwo\r", 'it\'s "so"', "]] ]=] --[[", '" .. 1 .. "', "$OTHER %1 界", "7", ""],
)
def test_in_a_string_of_any_kind_it_is_the_exact_value(skyloom, secret):
    config = r"""double = "$SECRET" -- it's "$SKYLOOM_UNSET"
        single = '\'\\$SECRET.\1$SECRET'
        --[[ ' $SKYLOOM_UNSET
        ]] long = [[$SECRET]] spaced = [[$SECRET .]]
        lines = [=[
 "\n]]
$SECRET
]=]"""
    wanted = {"double": secret, "single": f"'\\{secret}.\1{secret}", "long": secret, "lines": f' "\\n]]\n{secret}\n'}
    wanted["spaced"] = f"{secret} ."
    assert values(skyloom, config, wanted, SECRET=secret) == wanted


def test_in_code_it_is_read_as_lua(skyloom):
    config = "thread = $THREADS\nless = 5-$THREADS\nflag = $FLAG\nname = $NAME\nlogger = $NOTHING"
    wanted = {"thread": "3", "less": "2", "flag": "false", "name": "north"}
    assert values(skyloom, config, wanted, THREADS="3", FLAG="false", NAME='"north"', NOTHING="nil") == wanted


@pytest.mark.parametrize(
    ("line", "secret", "complaint"),
    [
        ("token = $SECRET", "hunter2", '"token" gets no value (put quotes round $SECRET)'),
        ("token = $SECRET", "a 7hunter2", "with the value of $SECRET pasted in"),
        ("token = $SECRET .. 1", "hunter2", "with the value of $SECRET pasted in"),
        ('token = "$SECRET\\q"', "hunter2", "with the value of $SECRET pasted in"),
        ('token = ("$SECRET")()', "hunter2", "with the value of $SECRET pasted in"),
    ],
)
def test_a_mistake_is_placed_and_the_value_is_not_shown(skyloom, line, secret, complaint):
    config = skyloom.write("config.lua", f"key = [[\r\n$KEY]]\r\n{line}")
    node = skyloom.run(config, env={"SECRET": secret, "KEY": "of\nthree\r\nlines"})
    node.expect_refusal(complaint)
    assert "config.lua:3:" in node.log() and "hunter2" not in node.log()
