def write_nodes(skyloom):
    lines = [f'{name} = "127.0.0.1:{skyloom.free_port()}"' for name in ("east", "west")]
    skyloom.write("节点 list.lua", "\ufeff" + "\r\n".join([*lines, "__nowaiting = true"]))
    return {"cluster": "节点 list.lua"}


def test_calls_to_a_dead_node_fail_and_work_again_once_it_is_back(skyloom):
    keys = write_nodes(skyloom)
    east = skyloom.serve("cluster_node", node="east", **keys)
    with east.connect() as orders:
        orders.send(b"west early\n")
        east.wait_for_log('early: false .*"west".*refused')
        west = skyloom.serve("cluster_node", node="west", **keys)
        orders.send(b"west first\n", b"west hang\n")
        east.wait_for_log("first: true first from west")
        west.wait_for_log("asked: hang")
        west.kill()
        east.wait_for_log("hang: false")
        west.restart().wait_for_port()
        orders.send(b"west again\n", b"north lost\n")
        east.wait_for_log("again: true again from west")
        east.wait_for_log('lost: false .*"north".*unknown')


def test_calls_to_a_node_that_falls_silent_fail_but_a_slow_service_is_waited_for(skyloom):
    keys = write_nodes(skyloom) | {"skynet_cluster_timeout": 2}
    east, west = (skyloom.serve("cluster_node", node=name, **keys) for name in ("east", "west"))
    with east.connect() as orders:
        orders.send(b"west slow\n")
        assert east.wait_for_log("slow: (.*)\n")[1] == "true slow from west"
        west.freeze()
        orders.send(b"west frozen\n")
        east.wait_for_log('frozen: false .*"west".*silent for 2 s.*skynet_cluster_timeout')
        west.thaw()
        orders.send(b"west again\n")
        east.wait_for_log("again: true again from west")


def test_a_bad_cluster_timeout_stops_the_start(skyloom):
    skyloom.start("cluster_node", skynet_cluster_timeout="soon").expect_refusal(
        '"skynet_cluster_timeout" must be from 0'
    )


def test_a_bad_cluster_file_stops_the_start_and_names_the_cause(skyloom):
    skyloom.start("cluster_node", cluster="absent.lua").expect_refusal("absent.lua")
    skyloom.write("nodes.lua", 'east = "no port"')
    skyloom.start("cluster_node", cluster="nodes.lua").expect_refusal('"east" must be "host:port"')
