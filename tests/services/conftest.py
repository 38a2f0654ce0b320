import pytest

pytest.register_assert_rewrite("services.game", "services.trades")


@pytest.fixture
def engine():
    """`on_both_engines` overrides it."""
    return "sqlite"


@pytest.fixture
def game(skyloom, engine, request):
    """The first game, not yet started."""
    from services.game import Game

    return Game(skyloom, postgres=request.getfixturevalue("postgres") if engine == "postgresql" else None)
