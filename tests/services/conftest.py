import pytest

pytest.register_assert_rewrite("services.game")


@pytest.fixture
def game(skyloom):
    """The first game, not yet started."""
    from services.game import Game

    return Game(skyloom)
