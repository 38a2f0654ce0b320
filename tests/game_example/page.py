"""The arena's page, and the line between it and the server."""

import contextlib
import re
import socket
import threading

from selenium.webdriver import ActionChains

from harness import wait_until
from harness.browser import Browser

PHONE = {"width": 320, "height": 640, "deviceScaleFactor": 1, "mobile": True}
MIRROR = """const { client } = await import("/game.js");
    return { player: client.player, room: client.room?.id, things: [...(client.room?.entities.values() ?? [])] };"""


class Line:
    """Carries a page's connections to the server, until it is cut."""

    def __init__(self, port):
        self.upstream, self.is_up, self.sockets = port, True, []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while page := self.listener.accept()[0]:
                server = socket.socket()
                self.sockets += page, server
                if not self.is_up or server.connect_ex(("127.0.0.1", self.upstream)):
                    page.close()
                    continue
                for ends in (page, server), (server, page):
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def cut(self):
        self.is_up = False
        for each in self.sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self.listener.shutdown(socket.SHUT_RDWR)
        for each in self.listener, *self.sockets:
            each.close()


class Page(Browser):
    def visit(self, url):
        self.driver.get(url)
        wait_until(self.ship, "a ship")
        self.player = self.mirror()["player"]
        return self

    def mirror(self):
        return self.driver.execute_script(MIRROR)

    def ship(self, owner=None):
        mirror = self.mirror()
        return next((each for each in mirror["things"] if each.get("owner", "") == (owner or mirror["player"])), None)

    def number(self, selector):
        return int(self.texts(selector)[0])

    def fly(self, key, until):
        ActionChains(self.driver).key_down(key).perform()
        wait_until(until, "the flight's end")
        ActionChains(self.driver).key_up(key).perform()

    def centre(self, selector):
        box = self.find(selector).rect
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def click_at(self, point, count=1):
        """With a count of 2 it is the second half of a double click, however late it comes."""
        for kind in "mousePressed", "mouseReleased":
            event = {"type": kind, "button": "left", "clickCount": count, **point}
            self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def settle(self):
        """Waits until dialogs stand still, and every press has had its answer."""
        moving = """return [...document.querySelectorAll("dialog")].some((each) => each.getAnimations().length)"""
        wait_until(lambda: not self.texts("[aria-busy]") and not self.driver.execute_script(moving), "rest")

    def ask(self, command):
        """Its answer comes after those of all that the page has sent."""
        script = 'const { client } = await import("/game.js"); return client.call(arguments[0])'
        return self.driver.execute_script(script, command)

    def expect_in_sight(self, selector, text):
        wait_until(lambda: any(each.text == text for each in self.driver.find_elements("css selector", selector)), text)

    def touch(self, kind, *points):
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(points)]
        self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def edit(skyloom, pattern, replacement, file="rules.lua"):
    text, count = re.subn(pattern, replacement, (skyloom.folder / file).read_text())
    assert count == 1
    skyloom.write(file, text)
