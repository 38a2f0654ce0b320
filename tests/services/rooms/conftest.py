import pytest

pytest.register_assert_rewrite("services.rooms.room_game")


@pytest.fixture
def venue(skyloom):
    """The rooms' test game, not yet started."""
    from services.rooms.room_game import Venue

    return Venue(skyloom)
