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
