"""`skyloom test`. The cases in sample/tests pin its API from within; these pin its reports, seeds and exit status."""

import re
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent / "sample"
RESTARTING = Path(__file__).parent / "restarting"
HEAD = 'local skynet, service, test = require "skynet", require "skyloom.service", require "skyloom.test"\n'


def run(skyloom, *arguments, status=0, **options):
    node = skyloom.run("test", *arguments, **options)
    assert node.exit_status() == status, node.log()
    return node.log()


def write_case(skyloom, body):
    """The body is on line 3. A case that passes follows."""
    skyloom.copy(SAMPLE)
    text = f'{HEAD}test.case("subject", function()\n{body}\nend)\ntest.case("after", function() end)'
    skyloom.write("own_test.lua", text)
    return "own_test.lua"


def test_the_sample_passes_and_writes_no_file(skyloom):
    skyloom.copy(SAMPLE)
    before = set(skyloom.folder.iterdir())
    cases = sum(file.read_text().count("test.case(") for file in SAMPLE.glob("tests/*"))
    assert f"{cases} passed, 0 failed" in run(skyloom)
    assert set(skyloom.folder.iterdir()) == before


def test_a_case_can_crash_and_restart_the_game(skyloom):
    skyloom.copy(RESTARTING)
    assert "8 passed, 0 failed" in run(skyloom, "--repeat", "5")
    assert "1 passed, 0 failed" in run(skyloom, "--set", "database=game.db", "--filter", "open transaction")


@pytest.mark.parametrize("case", ["open transaction", "stored state"])
def test_a_crash_and_a_stored_state_work_on_postgresql(skyloom, postgres, case):
    skyloom.copy(RESTARTING)
    assert "1 passed, 0 failed" in run(skyloom, "--set", f"database={postgres.new_database()}", "--filter", case)


def test_a_game_that_cannot_start_again_fails_the_case(skyloom):
    skyloom.copy(RESTARTING)
    body = 'require "skyloom.db".set("broken", true) test.crash()'
    skyloom.write("own_test.lua", f'{HEAD}test.case("subject", function() {body} end)')
    assert re.search("the game failed to start.*the game is broken", run(skyloom, "own_test.lua", status=1), re.S)


FAILURES = {
    "equal": (
        "test.equal({ gold = 1, bag = { 'a' } }, { gold = 1, bag = { 'b' } })",
        'own_test.lua:3: the values differ ... expected: { bag = { "b" }, gold = 1 } ... actual:   { bag = { "a" }, '
        '... at .bag[1]: expected "b", actual "a"',
    ),
    "refusal": ('test.client():call "fly"', 'own_test.lua:3: "fly" was refused ... unknown_command'),
    "success": ('test.client():refused "claim"', "own_test.lua:3: ... expected: a refusal ... actual:   5"),
    "push": ('test.client():expect("gift", 1)', "own_test.lua:3: no such push came in 1 s ... gift ... none"),
    "no_error": ("test.raises(function() end)", "own_test.lua:3: nothing was raised"),
    "helper": ("local function check() test.truthy(nil) end\ncheck()", "own_test.lua:3: ... from own_test.lua:4"),
    "option": ("test.client { geust = false }", 'own_test.lua:3: ... did you mean "guest"'),
    "logged": ('service.send(".tools", "fail", "oops")', "a service logged an error ... tools.lua:9: oops"),
    "log_error": ('require "skyloom.log".error("unpaid", { id = 7 })', "logged an error ... ERROR unpaid id=7"),
    "forked": ("skynet.fork(function() test.equal(1, 2) end)", "expected: 2 ... own_test.lua:3"),
    "not_logged": ('test.expect_error "oops"', 'own_test.lua:3: no service logged an error with "oops"'),
    "hang": ('service.call(".tools", "hang")', "own_test.lua:3: still waiting here after 600 s of virtual time"),
    "no_dot": ('service.call("tools", "roll")', 'still waiting here ... wait for the name "tools"'),
    "loop": pytest.param(
        'service.call(".tools", "spin")',
        "still running after 1.5 s of real time ... tools.lua:14",
        marks=pytest.mark.probes_busy_lua,
    ),
    "exit": ("os.exit(0)", "the node was shut down"),
    "abort": ('require "skynet.manager".abort() skynet.wait()', "the node was shut down"),
}


@pytest.mark.parametrize(("body", "report"), FAILURES.values(), ids=FAILURES)
def test_a_failure_is_shown_with_its_place_and_the_next_case_runs(skyloom, body, report):
    output = run(skyloom, write_case(skyloom, body), *["--timeout=1.5"] * ("spin" in body), status=1)
    pieces = ["FAIL  subject (--seed 1)", *report.split(" ... "), "ok    after", "1 passed, 1 failed"]
    assert re.search(".*".join(map(re.escape, pieces)), output, re.S), output


CHANCE = """
local words, objects, arrivals = {}, {}, {}
for n = 1, 30 do
    words["key" .. n] = n
    objects[n % 3 == 0 and {} or n % 3 == 1 and coroutine.create(print) or function() return n end] = n
end
local large, sharetable = {}, require "skynet.sharetable"
for n = 1, 3000 do large["key" .. n] = n end
sharetable.loadtable("large", large)
local rows, by_row, sharedata = {}, {}, require "skynet.sharedata"
for key, n in pairs(words) do rows[key] = { n } end
sharetable.loadtable("rows", rows)
for _, row in pairs(sharetable.query "rows") do by_row[row] = row[1] end
sharedata.new("words", words)
for _, each in ipairs { words, objects, sharetable.query "large", by_row, sharedata.query "words" } do
    local order = {}
    for _, n in pairs(each) do order[#order + 1] = n end
    print("seen", select(2, next(each)), table.concat(order, ","))
end
local clients = {}
for n = 1, 8 do clients[n] = test.client() end
for n, client in ipairs(clients) do skynet.fork(function() client:call "claim" arrivals[#arrivals + 1] = n end) end
test.settle()
print("seen", table.concat(arrivals, ","))
math.randomseed()
print("seen", math.random(1 << 40), service.call(".tools", "roll"))
"""


def test_a_seed_fixes_pairs_events_and_random_numbers(skyloom):
    file = write_case(skyloom, CHANCE)
    first, again, *others = (re.findall("seen.*", run(skyloom, file, "--seed", str(seed))) for seed in (7, 7, 8, 9, 10))
    assert len(first) == 7 and first[2].count(",") == 2999 and first == again
    for line in (0, 2, 4, 5, 6):
        assert any(other[line] != first[line] for other in others), first[line]


SHARED_KEYS = """
local sharetable, rows, visits = require "skynet.sharetable", {}, 0
for _, name in ipairs { "items", "monsters", "items" } do
    sharetable.loadtable(name, { {}, {} })
    for _, row in ipairs(sharetable.query(name)) do rows[row] = true end
end
for _ in pairs(rows) do for _ in pairs(rows) do visits = visits + 1 end end
test.equal(visits, 36)
sharetable.update "items"
for _ in pairs(rows) do
    visits = visits + 1
    sharetable.loadtable("items", { {}, {} })
    sharetable.update "items"
end
test.equal(visits, 40)
"""


def test_pairs_visits_each_shared_row_once_whatever_its_table_and_version(skyloom):
    assert "2 passed" in run(skyloom, write_case(skyloom, SHARED_KEYS))


def test_repeat_finds_a_seed_that_fails_again(skyloom):
    file = write_case(skyloom, "test.truthy(math.random(5) > 1)")
    seed = re.search(r"--seed (\d+)", run(skyloom, file, "--repeat", "200", "--filter", "subj", status=1))[1]
    assert "0 passed, 1 failed" in run(skyloom, file, "--seed", seed, "--filter", "subj", status=1)


def test_the_game_is_found_from_a_path_however_its_files_were_saved(skyloom):
    skyloom.write("我的 game/config.lua", 'motto = "a"')
    skyloom.write("我的 game/main.lua", 'require "skynet".start(function() end)')
    case = 'test.case("关于", function()\n test.equal(skynet.getenv "motto", "b") end)'
    skyloom.write("我的 game/tests/deep/a_test.lua", "\ufeff" + (HEAD + case).replace("\n", "\r\n"))
    for arguments in (
        ["我的 game"],
        ["我的 game/config.lua"],
        ["我的 game/tests/deep"],
        ["-c", "我的 game/config.lua"],
    ):
        assert "ok    关于" in run(skyloom, "--set", "motto=b", *arguments)


@pytest.mark.parametrize(
    ("files", "arguments", "complaint"),
    [
        ({"own_test.lua": "local = 1"}, ["own_test.lua"], "own_test.lua:1:"),
        ({"own_test.lua": ""}, ["own_test.lua"], "declares no case"),
        ({"main.lua": 'error "no start"'}, [], "the game failed to start"),
        ({"main.lua": 'local skynet = require "skynet" skynet.start(skynet.wait)'}, [], "does not return"),
        ({"web/page.html": ""}, ["web"], "there is no file *_test.lua under web"),
        ({}, ["absent"], "there is no file or folder absent"),
        ({}, ["--filter", "absent"], 'no case has "absent" in its name'),
        ({}, ["--seed", "x"], "--seed"),
        ({}, [".."], "there is no config.lua in or above"),
    ],
)
def test_a_run_that_tests_nothing_fails(skyloom, files, arguments, complaint):
    skyloom.copy(SAMPLE)
    for name, text in files.items():
        skyloom.write(name, text)
    assert complaint in run(skyloom, *arguments, status=1)
