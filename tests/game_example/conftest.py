import contextlib

import pytest

from game_example.page import Page, edit
from harness import HOME


@pytest.fixture
def server(skyloom):
    """A small, empty arena whose round, and grace time, outlast any test."""
    skyloom.copy(HOME / "game_example")
    for rule, value in {"stars": 0, "ships": 0, "radius": 360, "round_seconds": 3600, "shower_seconds": 3600}.items():
        edit(skyloom, rf"\b{rule} = \d+", f"{rule} = {value}")
    edit(skyloom, "static =", "grace = 600, static =", "main.lua")
    return skyloom.play()


@pytest.fixture(scope="module")
def browsers():
    with contextlib.ExitStack() as cleanup:
        made = [Page("--window-size=760,620") for _ in range(2)]
        for each in made:
            cleanup.callback(each.driver.quit)
        yield made


@pytest.fixture
def page(server, browsers):
    """A new guest's page, at the URL that the game prints."""
    yield browsers[0].visit(server.wait_for_log(r"Play at (http://\S+)")[1])
    for each in browsers:
        each.driver.get("about:blank")
        each.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        each.driver.execute_cdp_cmd(
            "Storage.clearDataForOrigin", {"origin": f"http://127.0.0.1:{server.port}", "storageTypes": "all"}
        )
        assert each.errors() == []
