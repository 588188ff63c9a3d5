"""The `mcp` command, which answers an MCP client over standard input and output."""

from importlib.util import find_spec

import click

from evidence_site.commands._options import examples, repo_folder, repo_option
from evidence_site.model.errors import Missing
from evidence_site.project.git import Git


@click.command(epilog=examples("mcp --repo ~/acme"))
@repo_option
def mcp() -> None:
    """Let a coding assistant ask about the claims, over the Model Context Protocol.

    The assistant starts this command, and talks to it on standard input and output. It runs no test and changes
    nothing.
    """
    if find_spec("mcp") is None:
        raise Missing('The MCP SDK is not installed. Install the `mcp` extra: in a clone, pip install ".[mcp]"')

    from evidence_site.server.mcp_server import build_server

    build_server(Git.discover(repo_folder()).root).run("stdio")
