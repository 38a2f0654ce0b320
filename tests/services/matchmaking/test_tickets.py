from pathlib import Path

GAME = Path(__file__).parent / "game"


def test_tickets_on_the_virtual_clock(skyloom):
    skyloom.copy(GAME)
    run = skyloom.run("test", "--seed", "8")
    cases = (GAME / "tests/tickets_test.lua").read_text().count("test.case(")
    assert run.exit_status(120) == 0 and f"{cases} passed" in run.log()
