"""The `serve` command, which runs the preview and the HTTP API."""

import signal
from contextlib import suppress

import click

from evidence_site.commands._options import examples, open_workspace, repo_option
from evidence_site.commands._output import note, warn
from evidence_site.server.web import serving


@click.command(epilog=examples("serve", "serve --port 0"))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    show_default=True,
    help="The port to listen on. With 0, a free one is chosen.",
)
@repo_option
def serve(port: int) -> None:
    """Preview the site on this machine while you work.

    Reload a page to see the verdicts for your files as they are now. It also answers a read-only JSON API under
    /api/v1/. It runs no test, and writes nothing in the repository.
    """
    # A plain `kill` is an orderly stop too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(open_workspace().root, port, warn) as server:
        note(f"Serving {server.address}/evidence/ and {server.address}/api/v1/evidence. Stop with Ctrl+C.")
        server.serve_forever()
