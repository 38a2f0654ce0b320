import pytest

pytest.register_assert_rewrite("services.rooms.venue")


@pytest.fixture
def venue(skyloom):
    """The rooms' test game, not yet started."""
    from services.rooms.venue import Venue

    return Venue(skyloom)
