"""Packs the client library, installs the tarball, and runs scripts/ with it against a real server."""

import json
import os
import re
import shutil
import urllib.error
import urllib.request

import pytest

from clients.typescript.package import HERE, SEED, TOOLS, run
from harness import HOME
from harness.browser import Browser
from harness.certificates import make_certificate

MANUAL = (HOME / "docs/client.md").read_text()
CUTS = int(os.environ.get("SKYLOOM_CUTS", 600))
SECONDS = os.environ.get("SKYLOOM_SECONDS", 3)
LOW_LIMITS = "{ requests_per_second = 100, request_burst = 10, flood = 200, idle_timeout = 3 }"


def serve(skyloom, limits="{}"):
    """Starts game/, and gives the environment in which the scripts find it."""
    skyloom.copy(HERE / "game")
    authority = make_certificate(skyloom.folder, "authority")
    make_certificate(skyloom.folder, "server", "IP:127.0.0.1", authority)
    port4 = skyloom.free_port()
    node = skyloom.play(port4=port4, limits=limits, thread=2)
    ports = {"ws": node.port, "tcp": node.port2, "wss": node.port3, "tls": port4}
    urls = {scheme.upper(): f"{scheme}://127.0.0.1:{port}" for scheme, port in ports.items()}
    return urls | {"NODE_EXTRA_CA_CERTS": str(authority.file)}


@pytest.mark.parametrize("script", ["calls", "logins", "reconnects", "limits", "track"])
def test_in_node(skyloom, project, script):
    limits = LOW_LIMITS if script == "limits" else "{}"
    # The process must also end by itself, which it does only if closed clients leave no timer or socket.
    output = run("node", f"{script}.mjs", cwd=project, env=serve(skyloom, limits))
    assert re.search(r"pass [1-9]", output)


def test_drawing_through_a_bad_link_is_measured(skyloom, project):
    """Its figures depend on the machine. smoothing.mjs and prediction.mjs assert them on a simulated clock."""
    figures = run("node", "bad_link.mjs", SEED, SECONDS, cwd=project, env=serve(skyloom))
    print(figures)
    assert len(re.findall(r"still in [\d.]+% of [1-9]", figures)) == 2


def test_no_push_is_lost_or_repeated_and_no_command_runs_twice_however_connections_are_cut(skyloom, project):
    report = json.loads(run("node", "cuts.mjs", SEED, CUTS, cwd=project, env=serve(skyloom)))
    print(report)
    assert report["findings"] == {}
    cuts = report["cuts"]
    assert cuts["all"] >= CUTS and min(cuts["up"], cuts["down"]) > CUTS / 4
    assert cuts.keys() >= {"closed", "reset", "unknown to the server", "late bytes", "silent"}
    assert report["pushes"] == 8 * report["commands"] > 0


@pytest.mark.parametrize(
    ("file", "right", "wrong", "finding"),
    [
        ("session.js", "this.#seq = seq;", "this.#seq = seq - 1;", "push repeated"),
        ("session.js", "session, seq: this.#seq }", "session, seq: this.#seq + 1 }", "push lost"),
        ("calls.js", "write(call.body, id);", "write(call.body), write(call.body, id);", "command repeated"),
    ],
)
def test_the_cuts_expose_a_faulty_client(skyloom, project, tmp_path, file, right, wrong, finding):
    copy = shutil.copytree(project, tmp_path / "faulty")
    module = copy / "node_modules/skyloom-client/dist" / file
    assert module.read_text().count(right) == 1
    module.write_text(module.read_text().replace(right, wrong))
    assert finding in json.loads(run("node", "cuts.mjs", SEED, 60, cwd=copy, env=serve(skyloom)))["findings"]


@pytest.mark.parametrize(("module", "resolution"), [("node16", "node16"), ("es2022", "bundler")])
def test_the_package_has_types_that_need_no_others(project, module, resolution):
    options = f"--noEmit --strict --target es2022 --lib es2022 --module {module} --moduleResolution {resolution}"
    run(TOOLS / ".bin/tsc", *options.split(), "types.ts", cwd=project)


def test_a_bundler_finds_the_browser_module_in_the_package(project):
    bundle = run("esbuild", "types.ts", "--bundle", "--format=esm", cwd=project)
    assert "localStorage" in bundle and "node:net" not in bundle


def test_a_port_with_no_static_files_serves_the_module(skyloom):
    url = serve(skyloom)["WS"].replace("ws", "http") + "/skyloom.js?v=1"
    with urllib.request.urlopen(url) as response:
        assert response.headers["Content-Type"] == "text/javascript; charset=utf-8"
        assert response.read() == (skyloom.binary.parent / "skyloom.js").read_bytes()
    with pytest.raises(urllib.error.HTTPError, match="304"):
        urllib.request.urlopen(urllib.request.Request(url, headers={"If-None-Match": response.headers["ETag"]}))


def example(name):
    """The block of docs/client.md that names this file in its first line."""
    return re.search(rf"^```\w+\n((?://|<!--) {re.escape(name)}\b.*?)^```$", MANUAL, re.M | re.S)[1]


def test_the_manuals_programs_print_what_it_shows(skyloom, project):
    skyloom.copy(HOME / "game_example")
    port = skyloom.play().port
    runs = re.findall(r"^\$ node (\S+)\n([^$`]*)", MANUAL, re.M)
    assert {name for name, _ in runs} == set(re.findall(r"^// (\S+\.mjs)$", MANUAL, re.M)) != set()
    for name, shown in runs:
        (project / name).write_text(example(name).replace("8080", str(port)))
        assert run("node", name, cwd=project) == shown


def test_the_manuals_page_plays_and_so_does_a_page_from_elsewhere_that_has_no_storage(skyloom):
    skyloom.copy(HOME / "game_example")
    skyloom.write("web/coins.html", example("web/coins.html"))
    host = f"127.0.0.1:{skyloom.play().port}"
    # A sandboxed frame has an origin of its own, and is refused localStorage.
    script = f"""import {{ Client }} from 'http://{host}/skyloom.js';
        const client = new Client('ws://{host}');
        const before = await client.resume();
        await client.guest();
        await client.logout();
        parent.postMessage(`${{before}} ${{await client.resume()}}`, '*');"""
    skyloom.write(
        "web/frame.html",
        f"""<p></p><script>onmessage = (event) => document.querySelector("p").append(event.data)</script>
        <iframe sandbox="allow-scripts" srcdoc="<script type=module>{script}</script>"></iframe>""",
    )
    browser = Browser()
    try:
        browser.driver.get(f"http://{host}/coins.html")
        browser.expect("output", "0 coins")
        browser.click("button")
        browser.expect("output", "too_poor")
        browser.driver.get(f"http://{host}/frame.html")
        browser.expect("p", "false true")
    finally:
        browser.driver.quit()
