"""curl, Node and Chromium against `http.httpd` and `http.websocket`, in clear and over TLS."""

import base64
import hashlib
import json
import os
import subprocess

import pytest

from harness import PATIENCE, pattern
from harness.browser import Browser
from harness.certificates import make_certificate

# Both Node and Chromium run it.
TALK = """
async function talk(origin, WebSocket) {
  const posted = await (await fetch(origin, { method: "POST", body: "剑 & 盾" })).text();
  const socket = new WebSocket(origin.replace("http", "ws"), ["game"]);
  socket.binaryType = "arraybuffer";
  const event = (name) => new Promise((done, fail) => Object.assign(socket, { [`on${name}`]: done, onerror: fail }));
  const echo = async (data) => (socket.send(data), (await event("message")).data);
  await event("open");
  const text = await echo("héllo");
  const bytes = Uint8Array.from({ length: 300000 }, (_, at) => at % 251);
  const intact = new Uint8Array(await echo(bytes)).join() === bytes.join();
  socket.close(4000, "bye");
  const { code, wasClean } = await event("close");
  return [posted, socket.protocol, text, intact, code, wasClean];
}
"""
HEARD = ["剑 & 盾", "game", "héllo", True, 4000, True]


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("certificates"), "authority")


@pytest.fixture(scope="module")
def certificate(authority):
    return make_certificate(authority.file.parent, "server", "IP:127.0.0.1", authority)


@pytest.fixture(params=["http", "https"])
def origin(request, skyloom, certificate):
    keys = {"certfile": certificate.file, "keyfile": certificate.key} if request.param == "https" else {}
    return f"{request.param}://127.0.0.1:{skyloom.serve('web_server', **keys).port}/"


@pytest.fixture(scope="module")
def browser(certificate):
    key = output("openssl", "pkey", "-in", certificate.key, "-pubout", "-outform", "DER")
    browser = Browser(
        f"--ignore-certificate-errors-spki-list={base64.b64encode(hashlib.sha256(key).digest()).decode()}"
    )
    yield browser
    browser.driver.quit()


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=PATIENCE, **options).stdout


@pytest.mark.parametrize("framing", ["X-Framing: length", "Transfer-Encoding: chunked"])
def test_curl_gets_its_upload_back(origin, authority, framing):
    upload, flags = pattern(500000), ["-sS", "--noproxy", "*", "--cacert", authority.file, "-H", framing]
    assert output("curl", *flags, "--data-binary", "@-", origin, input=upload) == upload


def test_node_posts_and_has_its_messages_echoed(origin, authority):
    script = TALK + 'talk(process.argv[1], require("ws")).then((heard) => console.log(JSON.stringify(heard)))'
    env = os.environ | {"NODE_PATH": "/usr/share/nodejs", "NODE_EXTRA_CA_CERTS": str(authority.file)}
    assert json.loads(output("node", "-e", script, origin, env=env)) == HEARD


def test_chromium_posts_and_has_its_messages_echoed(origin, browser):
    browser.driver.get(origin)
    assert browser.driver.execute_script(TALK + "return talk(location.href, WebSocket)") == HEARD
