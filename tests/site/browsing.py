"""Real Chromium, and sites that are served to it from a loopback port."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.tools import require

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=15_000)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium-headless-shell") or require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def host(browser, tmp_path_factory, sample, publications, story, judged):
    folder = tmp_path_factory.mktemp("served")
    for prefix, site in {"repo": sample, "story": story, "judged": judged, **publications}.items():
        (folder / prefix).symlink_to(site.out)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def visit(browser, host):
    """Opens a page. The test fails on any console error, dialog, failed request or request to another place."""
    contexts, trouble = [], []

    def open_page(address, **options):
        contexts.append(browser.new_context(base_url=f"{host}/repo/evidence/", **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type in ("error", "warning") and trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: trouble.append(dialog.message) or dialog.dismiss())
        page.on("response", lambda response: response.status < 400 or trouble.append(response.url))
        page.on("request", lambda sent: sent.url.startswith((f"{host}/", "file:", "data:")) or trouble.append(sent.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []
