"""Chromium and Firefox behind the same few actions. Both are offline, and in dark mode."""

import base64
import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
UNFOLD = "document.querySelectorAll('details').forEach((each) => (each.open = true))"


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(
        f"needs {names[0]} on PATH"
    )


def wait_for(found):
    deadline = time.monotonic() + 120
    while not (value := found()):
        assert time.monotonic() < deadline, "the browser never answered"
        time.sleep(0.05)
    return value


@contextmanager
def launch_chromium():
    path = program("chromium", "chromium-browser")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


class Chromium:
    def __init__(self, tab):
        self.open, self.evaluate, self.click = tab.goto, tab.evaluate, tab.click
        self.back, self.pdf, self._tab = tab.go_back, tab.pdf, tab

    @classmethod
    @contextmanager
    def launch(cls, _folder):
        with launch_chromium() as browser:
            yield cls(browser.new_page(offline=True, color_scheme="dark"))

    def paste_into(self, selector):
        self._tab.press(selector, "ControlOrMeta+V")

    def save(self, selector):
        with self._tab.expect_download() as download:
            self.click(selector)
        return download.value.suggested_filename, Path(download.value.path()).read_bytes()


class Firefox:
    """Playwright drives only its own build, so this speaks Firefox's Marionette protocol."""

    def __init__(self, stream, downloads):
        self._stream, self._downloads = stream, downloads
        self._receive()
        self._send("NewSession")

    @classmethod
    @contextmanager
    def launch(cls, folder):
        path, downloads = program("firefox-esr", "firefox"), folder / "downloads"
        downloads.mkdir()
        settings = {
            "marionette.port": 0,
            "browser.download.folderList": 2,
            "browser.download.dir": str(downloads),
            "browser.download.alwaysOpenPanel": False,
            "browser.download.viewableInternally.enabledTypes": "",
            "layout.css.prefers-color-scheme.content-override": 0,
        }
        lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in settings.items())
        (folder / "user.js").write_text("".join(lines))
        command = [path, "--headless", "--offline", "--marionette", "--profile", folder]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                named = folder / "MarionetteActivePort"
                port = int(wait_for(lambda: named.exists() and named.read_text()))
                with (
                    socket.create_connection(("127.0.0.1", port), timeout=120) as connection,
                    connection.makefile("rwb") as stream,
                ):
                    yield cls(stream, downloads)
            finally:
                process.terminate()

    def open(self, url):
        self._send("Navigate", url=url)

    def evaluate(self, expression):
        return self._send("ExecuteScript", script=f"return {expression}")

    def click(self, selector):
        self._send("ElementClick", id=self._find(selector))

    def back(self):
        self._send("Back")

    def pdf(self):
        return base64.b64decode(self._send("Print"))

    def paste_into(self, selector):
        control = "\ue009"
        self._send("ElementSendKeys", id=self._find(selector), text=f"{control}v")

    def save(self, selector):
        def finished():
            files = list(self._downloads.iterdir())
            return len(files) == 1 and files[0].suffix != ".part" and files[0].read_bytes()

        self.click(selector)
        content = wait_for(finished)
        (path,) = self._downloads.iterdir()
        path.unlink()
        return path.name, content

    def _find(self, selector):
        (element,) = self._send("FindElement", using="css selector", value=selector).values()
        return element

    def _send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, answer = self._receive()
        assert error is None, error
        return answer.get("value")

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))
