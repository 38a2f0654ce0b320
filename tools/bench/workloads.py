"""What is measured, against what, and with which target."""

from dataclasses import dataclass, replace

from bench.measure import GAME, Run
from bench.nodes import ARENA

MOST_CONNECTIONS = 20_000  # one loopback address has about 28,000 ports to connect from


@dataclass(frozen=True)
class Row:
    """`figure` of `run`, as a multiple of the same figure of another run or of a fixed limit. More is better."""

    title: str
    run: Run
    figure: str
    baseline: Run | float | None
    target: float | None


def against_peer(title: str, run: Run, target: float | None, figure: str = "rate") -> Row:
    return Row(title, run, figure, replace(run, on_peer=True), target)


def growth(kind: str, size: int) -> list[Row]:
    large, small = Run("crowd", kind=kind, size=size), Run("crowd", kind=kind, size=size // 10)
    return [
        Row(f"{size:,} {kind}, against a tenth as many", large, "rate", small, 0.5),
        Row(f"Memory kept after {size:,} {kind}", large, "kept", 50, 1),
    ]


def saves(engine: str) -> Row:
    """A lone player's saves cannot share a commit."""
    crowd = Run("saves", kind="save", size=1000, on_postgresql=engine == "PostgreSQL")
    return Row(f"{engine}: 1,000 saving, against a commit each", crowd, "rate", replace(crowd, size=1), 10)


def commands(engine: str) -> list[Row]:
    """Each is on disk before its reply."""
    shared = Run(GAME, ("game", 200, 1), agent="digger", on_postgresql=engine == "PostgreSQL")
    rich, poor = replace(shared, size=2000), replace(shared, size=10)
    return [
        Row(f"{engine}: commands on 2,000 items, against 10", rich, "rate", poor, 0.67),
        Row(f"{engine}: commands that read and write one shared key", shared, "rate", None, None),
    ]


def walkers(where: str, run: Run) -> list[Row]:
    eager = replace(run, inputs=2 * run.inputs)
    return [
        Row(f"{run.bots:,} players {where}: p99 tick lateness", run, "p99", 10_000, 1),
        Row(f"The server's CPU, at {run.inputs} inputs a second from each", run, "cpu", 100, 1),
        Row("Frames that the bots could not take", run, "held_back", 1, 1),
        Row(f"At {eager.inputs} inputs a second: p99 tick lateness", eager, "p99", None, None),
        Row(f"At {eager.inputs} inputs a second: the server's CPU", eager, "cpu", 35, 1),
    ]


def reloads() -> list[Row]:
    players = Run(GAME, ("guests", 1000, 10), kind="reload", size=1000, watch=True)
    services, repeats = Run("reload", kind="services", size=1000, watch=True), Run("reload", kind="repeats", size=1000)
    large = []
    for size in 200, 1000:
        run = Run("reload_big", kind="services", size=size)
        large += [
            Row(f"Reload in {size:,} large services: CPU each, a function", run, "function", 2000, 1),
            Row("The same for a top level", run, "top_level", 5000, 1),
            Row("Memory that they add at the peak", run, "peak", 10, 1),
        ]
    agent = Run("reload_big", kind="agent", size=1000)
    return [
        *large,
        Row("A large agent with 1,000 players: pause, a function", agent, "function", 10_000, 1),
        Row("The same for a top level", agent, "top_level", 10_000, 1),
        Row("Save to live, with 1,000 players active", players, "delay", 200, 1),
        Row("Save to live, in 1,000 services", services, "delay", 2000, 1),
        Row("Lua memory kept after 1,000 reloads", repeats, "lua", 4, 1),
        Row("Resident memory kept after them", repeats, "resident", 1024, 1),
        Row("Starting a service: `watch` on, against off", Run("spawn", watch=True), "rate", Run("spawn"), 0.9),
        Row("A service's memory: `watch` on, against off", Run("spawn", watch=True), "memory", Run("spawn"), 0.9),
    ]


def big_game() -> list[Row]:
    rows = []
    for size in 200, 1000:
        run = Run("big_game", kind="members", size=size, warms_up=True)
        rows += [
            against_peer(f"300 modules in {size:,} services: start", run, 2, "start"),
            against_peer(f"300 modules in {size:,} services: memory", run, 1, "memory"),
        ]
    tables = Run("big_game", kind="tables")
    return [
        *rows,
        against_peer("sharetable: a row by its key", tables, 0.9, "sharetable_row"),
        against_peer("sharetable: a scan", tables, 0.9, "sharetable_scan"),
        against_peer("sharedata: a row by its key", tables, None, "sharedata_row"),
        against_peer("sharedata: a scan", tables, None, "sharedata_scan"),
        against_peer("Gameplay that computes", Run("big_game", kind="gameplay"), 1.2),
    ]


def workloads(descriptor_limit: int) -> dict[str, list[Row]]:
    """The rows of each workload, by the name that selects it."""
    connections = min(descriptor_limit - 200, MOST_CONNECTIONS)
    idlers = min(connections, 10_000)
    messaging = {
        "call_serial": ("One call at a time", 6),
        "call_pairs": ("1,000 pairs calling", 10),
        "call_fanin": ("Many callers, one callee", 8),
        "send_flood": ("One-way sends", 5),
    }

    def tcp(count: int, in_flight: int) -> Run:
        return Run("serve_gate", ("tcp", count, in_flight))

    def ws(count: int, in_flight: int) -> Run:
        return Run("serve_ws", ("ws", count, in_flight))

    arena = Run(ARENA, size=120, nodes=3)
    dig = Run(GAME, ("game", 200, 1))
    guests = Run(GAME, ("guests", idlers, 1))
    world = Run("serve_rooms", size=1000, bots=1000)
    crowd = Run("serve_rooms", kind="crowd", size=500, bots=500)
    return {
        **{name: [against_peer(title, Run(name), target)] for name, (title, target) in messaging.items()},
        "call_table": [against_peer("Calls carrying a table", Run("call_table"), 2.5)],
        "timers": [
            against_peer("Timers", Run("timers"), 5, "timers"),
            against_peer("Forks", Run("timers"), 4, "forks"),
        ],
        "spawn": [
            against_peer("Starting a service", Run("spawn"), 4),
            against_peer("A service's memory", Run("spawn"), 1.4, "memory"),
        ],
        "cpu_spread": [against_peer("CPU-bound Lua on all workers", Run("cpu_spread"), 0.95)],
        "big_game": big_game(),
        "mysql": [
            against_peer(f"MySQL: {title}", Run("driver", kind="mysql"), 1, figure)
            for figure, title in {
                "query": "one query at a time",
                "query_shared": "queries of 100 coroutines",
                "execute": "one prepared statement at a time",
                "execute_shared": "prepared statements of 100 coroutines",
                "rows": "rows of long answers",
            }.items()
        ],
        "redis": [
            against_peer(f"Redis: {title}", Run("driver", kind="redis"), 1, figure)
            for figure, title in {
                "get": "one command at a time",
                "get_shared": "commands of 100 coroutines",
                "rows": "items of long replies",
            }.items()
        ],
        "cluster": [
            against_peer("Calls between nodes, 64 in flight", Run("far_calls", size=64, nodes=2), 1.5),
            against_peer("The same by CPU time, NATS's included", Run("far_calls", size=64, nodes=2), 1.5, "per_cpu"),
            against_peer("A single call between nodes", Run("far_calls", size=1, nodes=2), None, "latency"),
        ],
        "cluster_players": [
            Row("CPU for a player-second: three nodes, against one", arena, "node_cpu", replace(arena, nodes=1), None),
            Row("NATS's CPU for a player-second", arena, "nats_cpu", None, None),
            Row("NATS's messages for a player-second", arena, "nats_messages", None, None),
            Row("NATS's traffic for a player-second", arena, "nats_bytes", None, None),
            Row("Saves for a player-second", arena, "saves", None, None),
        ],
        "tcp": [against_peer("TCP echo", tcp(200, 1), 2.5, "per_cpu")],
        "tcp_burst": [against_peer("TCP echo, 16 in flight", tcp(200, 16), 10, "per_cpu")],
        "ws": [against_peer("WebSocket echo", ws(200, 1), 2.7, "per_cpu")],
        "ws_burst": [against_peer("WebSocket echo, 16 in flight", ws(200, 16), 13, "per_cpu")],
        "ws_single": [against_peer("WebSocket p99, one client", ws(1, 1), 1, "p99")],
        "broadcast": [against_peer("Broadcast", Run("serve_ws", ("broadcast", 800, 4)), 5, "per_cpu")],
        "idle": [Row(f"Idle, with {idlers:,} services and connections", tcp(idlers, 0), "cpu", 1, 1)],
        "bystander": [Row("A bystander's p99 on a busy node", Run("bystander"), "p99", 500, 1)],
        "profile": [
            Row(f"{title}: `profile` on, against off", Run(name, profile=True), "rate", Run(name), 0.85)
            for name, (title, _) in messaging.items()
        ],
        "workers": [
            Row(f"{title}: {count} workers, against 2", Run(name, thread=count), "rate", Run(name), 0.7)
            for name, (title, _) in messaging.items()
            for count in (8, 32)
        ],
        "many_services": growth("services", 100_000),
        "many_timers": growth("timers", 1_000_000),
        "many_coroutines": growth("coroutines", 1_000_000),
        "many_connections": [
            Row(
                f"{connections:,} connections, against a tenth as many",
                ws(connections, 1),
                "per_cpu",
                ws(connections // 10, 1),
                0.5,
            )
        ],
        "guests": [
            Row(f"Memory for each of {idlers:,} guests", guests, "memory", 12, 1),
            Row("Their p99, at a request a second each", guests, "p99", 20_000, 1),
        ],
        "saves": [saves("SQLite"), saves("PostgreSQL")],
        "commands": commands("SQLite") + commands("PostgreSQL"),
        "timer_saves": [
            Row(
                "Longest stall, saving what timers do to 10,000 players",
                Run("saves", kind="timers", size=10_000),
                "stall",
                10_000,
                1,
            )
        ],
        "rooms": walkers("in 50 rooms", Run("serve_rooms", size=20, bots=1000)),
        "world": [
            *walkers("in one world", world),
            Row("Bytes sent, of broadcasting the whole state", world, "bytes", 5, 1),
        ],
        "crowd": [
            Row("500 players on one spot: state sent to each, a second", crowd, "each", 64, 1),
            Row("The server's CPU", crowd, "cpu", 100, 1),
        ],
        "quiet_rooms": [
            Row("5,000 idle rooms", Run("quiet_rooms", kind="idle", size=5000), "cpu", 5, 1),
            Row("A room of 20,000 still entities, and one write a tick", Run("quiet_rooms", size=20_000), "cpu", 1, 1),
        ],
        "reload": reloads(),
        "tables": [
            Row(
                f"CPU to load 100,000 rows of 20 columns: {kind}",
                Run("load_table", kind=kind, size=100_000),
                "cpu",
                most,
                1,
            )
            for kind, most in (("csv", 2000), ("xlsx", 5000))
        ],
        "ranks": [Row("A rank among 1,000,000 scores, p99", Run("ranks", size=1_000_000), "p99", 1000, 1)],
        "matching": [Row("A matching pass over 10,000 tickets", Run("matching", size=10_000), "pass", 50_000, 1)],
        "game": [
            Row("A game's command, against WebSocket echo", dig, "rate", ws(200, 1), 0.5),
            Row("The same, by CPU time", dig, "per_cpu", ws(200, 1), None),
            Row("A game's command by CPU time: `admin` on, against off", replace(dig, admin=True), "per_cpu", dig, 0.9),
        ],
    }
