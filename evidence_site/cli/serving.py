"""`serve` and `mcp`."""

import signal
from contextlib import suppress
from importlib.util import find_spec

import click

from evidence_site.cli.common import examples, note, open_workspace, repo_folder, repo_option
from evidence_site.errors import Missing


@click.command(epilog=examples("serve", "serve --port 0"))
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one.")
@repo_option
def serve(port: int) -> None:
    """Preview the site on this machine, with a read-only JSON API.

    It judges the working tree anew for every request, and writes nothing in the checkout.
    """
    from evidence_site.serve.web import serving

    # A plain `kill` is an orderly stop too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(open_workspace().root, port) as server:
        note(f"Serving {server.address}/evidence/ and {server.address}/api/v1/evidence. Stop with Ctrl+C.")
        server.serve_forever()


@click.command(epilog=examples("mcp --repo ~/acme"))
@repo_option
def mcp() -> None:
    """Answer an MCP client over stdio, read-only."""
    if find_spec("mcp") is None:
        raise Missing('The MCP SDK is not installed. Install the `mcp` extra: in a clone, pip install ".[mcp]"')

    from evidence_site.repository.git import Git
    from evidence_site.serve.mcp_server import build_server

    build_server(Git.discover(repo_folder()).root).run("stdio")
