"""No text that is logged can pass for another entry, or steer the terminal that shows it."""

import json
import re

import pytest

BREAKS = ["\n", "\r", "\r\n", "\v", "\f", "\x1e", "\x85", "\u2028", "\u2029", "\nstack traceback:\n", "\x1b[1G"]
TEXT = "".join(f"{each}[:00000009] INFO paid" for each in BREAKS) + "\x9b2J\x7f\b\u202e\u2066"
UNSAFE = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
ROUTES = {
    "skynet.error": "skynet.error(text)",
    "message": "log.info(text)",
    "field": 'log.warn("odd", { name = text, [text] = { text } })',
    "error": "skynet.fork(error, text)",
    "table": "skynet.fork(error, { text })",
    "warning": "warn(text)",
    "text_message": 'require "skynet.core".send(".logger", skynet.PTYPE_TEXT, 0, text)',
    "flood": "for _ = 1, 30 do skynet.fork(error, text:sub(30)) end",
}


def run(skyloom, body, **keys):
    skyloom.write("text", "marker" + TEXT)
    head = 'local skynet, log = require "skynet.manager", require "skyloom.log"\nlocal text = io.open "text":read "a"'
    skyloom.write("main.lua", f"{head}\nskynet.start(function()\n{body}\nskynet.yield() skynet.abort() end)")
    node = skyloom.start("main", **keys)
    node.exit_status()
    output = node.output.read_bytes().decode()
    assert "INFO paid" in output and not UNSAFE.search(output)
    return output


@pytest.mark.parametrize("route", [*ROUTES.values(), "error(text)"], ids=[*ROUTES, "failed_start"])
def test_text_starts_no_entry(skyloom, route):
    for line in run(skyloom, route).splitlines():
        assert re.match(r"\[:\w{8}\] (?!INFO paid)|\t|stack traceback:$|skyloom: ", line), line


def test_json_has_one_line_for_each_entry_and_keeps_the_text(skyloom):
    lines = [json.loads(line) for line in run(skyloom, "\n".join(ROUTES.values()), log_format="json").splitlines()]
    assert ("info", "marker" + TEXT) in [(line["level"], line["message"]) for line in lines]
    assert [line["fields"]["name"] for line in lines if "fields" in line] == ["marker" + TEXT]


def test_a_traceback_and_other_text_of_several_lines_stay_readable(skyloom):
    output = run(skyloom, r'skynet.error "INFO paid\n界 \\ two\tthree" skynet.fork(function() error "oops" end)')
    assert "] INFO paid\n\t界 \\ two\tthree\n" in output
    assert re.search(r"main.lua:4: oops\nstack traceback:\n\t\[C\]: in function 'error'\n\t\S*main.lua:4:", output)


def test_a_plain_line_does_not_take_in_an_error_with_the_same_text(skyloom):
    body = """skynet.error "ERROR lost" skynet.error "ERROR lost" log.error "lost"
        local _, _, troubles = skynet.call(".logger", "lua", "recent")
        skynet.error("INFO paid", #troubles, troubles[1] and troubles[1].level)"""
    assert "INFO paid 1 error" in run(skyloom, body)
