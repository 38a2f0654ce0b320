import pytest

pytest.register_assert_rewrite("services.players.market")


@pytest.fixture
def market(game):
    """The first game with the additions of market.py, not yet started."""
    from services.players.market import extend

    return extend(game)
