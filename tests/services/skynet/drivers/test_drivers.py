"""Runs the cases in support/ against real servers.

SKYLOOM_MYSQLD names the `mysqld` of MySQL 8, to test with it too. SKYLOOM_PEER names the binary in a built Skynet
checkout, on which the cases of the API must pass as well. With it, SKYLOOM_MONGOD names a `mongod` for its driver.
"""

import contextlib
import socket
from pathlib import Path

import pytest

from bench.measure import skynet_paths
from harness import PATIENCE, wait_until
from harness.databases import PASSWORD, Mongo, Mysql, Redis
from harness.plugin import named_by


@pytest.fixture(scope="module")
def mariadb():
    with Mysql() as server:
        yield server


@pytest.fixture(scope="module")
def mysql8():
    with Mysql(named_by("SKYLOOM_MYSQLD")) as server:
        yield server


@pytest.fixture(scope="module")
def redis():
    with Redis() as server:
        yield server


def start(skyloom, program, server, **keys):
    return skyloom.start(program, database_port=server.port, password=PASSWORD, **keys)


@pytest.mark.parametrize(
    ("program", "server"),
    [
        ("mysql_api", "mariadb"),
        ("mysql_beyond", "mariadb"),
        ("mysql_drops", "mariadb"),
        ("mysql_values", "mariadb"),
        ("mysql_sha2", "mysql8"),
        ("mysql_api", "mysql8"),
        ("mysql_beyond", "mysql8"),
        ("mysql_drops", "mysql8"),
        ("mysql_values", "mysql8"),
        ("redis_api", "redis"),
        ("redis_beyond", "redis"),
        ("redis_values", "redis"),
    ],
)
def test_the_cases_pass(skyloom, request, program, server):
    start(skyloom, program, request.getfixturevalue(server)).expect_cases_to_pass()


@pytest.mark.parametrize(("program", "server"), [("mysql_api", "mariadb"), ("redis_api", "redis")])
def test_skynet_gives_the_same_results(skyloom, request, program, server):
    skyloom.binary = Path(named_by("SKYLOOM_PEER"))
    paths = skynet_paths(skyloom.binary, skyloom.sources)
    start(skyloom, program, request.getfixturevalue(server), **paths).expect_cases_to_pass()


def test_a_checkouts_mongodb_driver_works(skyloom):
    paths = skynet_paths(Path(named_by("SKYLOOM_PEER")), skyloom.sources)
    with Mongo(named_by("SKYLOOM_MONGOD")) as server:
        start(skyloom, "mongo_api", server, **paths).expect_cases_to_pass()


def test_the_cases_of_a_redis_cluster_pass(skyloom):
    with Redis(in_cluster=True) as first, Redis(in_cluster=True) as second:
        start(skyloom, "redis_cluster", first, other_port=second.port, other_bus=second.bus_port).expect_cases_to_pass()


@pytest.mark.parametrize(("driver", "server"), [("mysql", "mariadb"), ("redis", "redis")])
def test_a_connection_outlives_its_server(skyloom, request, driver, server):
    server = request.getfixturevalue(server)
    node = start(skyloom, "keep_asking", server, driver=driver)
    node.wait_for_log("answered")
    server.kill()
    node.wait_for_log("failed")
    server.start()
    node.wait_for_log("(?s)failed.*answered")
    node.stop()


@pytest.mark.parametrize("driver", ["mysql", "redis"])
@pytest.mark.parametrize("greeting", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n"])
def test_a_port_with_another_kind_of_server_is_reported(skyloom, driver, greeting):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        node = skyloom.start("keep_asking", database_port=listener.getsockname()[1], password=PASSWORD, driver=driver)
        with listener.accept()[0] as connection:
            connection.sendall(greeting)
        node.expect_refusal("cannot connect to")


@pytest.mark.parametrize("driver", ["mysql", "redis"])
def test_a_silent_server_holds_up_no_worker_and_no_shutdown(skyloom, driver):
    with socket.create_server(("127.0.0.1", 0)) as listener, contextlib.ExitStack() as cleanup:
        listener.settimeout(PATIENCE)
        keys = {"database_port": listener.getsockname()[1], "password": PASSWORD, "driver": driver, "thread": 1}
        node = skyloom.start("keep_asking", **keys)
        cleanup.enter_context(listener.accept()[0])
        ticks = node.log().count("tick")
        wait_until(lambda: node.log().count("tick") > ticks + 1, "the service to go on")
        node.stop()
