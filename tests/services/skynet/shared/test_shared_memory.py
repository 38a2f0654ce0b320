import pytest

MEGABYTE = 1 << 20


def run_step(node, step):
    """Returns the bytes in all services' Lua heaps, and those of the process."""
    with node.connect() as peer:
        peer.send(f"{step}\n".encode())
        return int(node.wait_for_log(rf"done: {step} (\d+)", 120)[1]), node.rss()


def test_a_large_shared_table_is_held_once_however_many_read_it(skyloom):
    node = skyloom.serve("big_table")
    heaps, loaded = run_step(node, "load")
    assert heaps < 2 * MEGABYTE
    heaps, read = run_step(node, "read")
    assert heaps < 20 * MEGABYTE
    assert read - loaded < 400 * MEGABYTE


@pytest.mark.parametrize("reader", ["updates", "queries", "follows", "idles"])
def test_old_versions_are_freed(skyloom, reader):
    """Kept, they would take over 400 MiB."""
    node = skyloom.serve("versions")
    before = node.rss()
    with node.connect() as peer:
        peer.send(f"{reader}\n".encode())
        node.wait_for_log("published", 120)
    if not skyloom.sanitized():
        node.wait_until(lambda: node.rss() - before < 80 * MEGABYTE, "old versions to be freed")
