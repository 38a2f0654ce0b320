import pytest

pytest.register_assert_rewrite("services.rooms.room_game")


@pytest.fixture
def room_game(skyloom):
    """The rooms' test game, not yet started."""
    from services.rooms.room_game import RoomGame

    return RoomGame(skyloom)
