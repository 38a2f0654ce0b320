"""A wrong step of the system's clock ends no token and no key of a letter."""

import pytest

from harness.clock import SteppedClock
from services.game import lua

TWO_YEARS = 2 * 365 * 86400
POST = 'return require("skyloom.mail").post(player.id, "gift", { amount = 1 }, args.key)'


@pytest.mark.parametrize("step", [TWO_YEARS, -TWO_YEARS])
def test_tokens_and_keys_outlive_a_step_of_the_clock_and_its_correction(game, step):
    clock = SteppedClock(game.launcher)
    player = game.start().guest()
    assert lua(player, POST, key="before")
    clock.step(step)
    player, newcomer = game.again(player), game.guest()
    assert [lua(player, POST, key=key) for key in ("before", "during")] == [False, True]
    clock.step(-step)
    game.crash()
    player = game.again(player)
    assert [lua(player, POST, key=key) for key in ("before", "during")] == [False, False]
    assert game.again(newcomer).id == newcomer.id
