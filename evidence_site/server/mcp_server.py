"""Offers the API's questions as MCP tools, and the report as an MCP resource."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from evidence_site import __version__
from evidence_site.model.base import Document
from evidence_site.model.errors import BrokenInstall, EvidenceError
from evidence_site.model.states import Word
from evidence_site.server import answers

REPORT_URI = "evidence://report"

_INSTRUCTIONS = "\n".join(
    [
        "Says which of this repository's claims its recorded test runs prove, for the working tree as it is now.",
        "It runs no test and changes nothing. Only the `verdict` `proven` means verified, and `state` alone does not.",
        "`current` says that a claim needs no run. The verdicts:",
        *(f"- {word}: {word.meaning}" for word in Word),
    ]
)
_READ_ONLY = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)


def _result(ask: Callable[..., Document], *arguments: object) -> CallToolResult:
    """Call `ask`, and return its answer as a tool's result, both as JSON text and as structured content."""
    try:
        document = ask(*arguments)
    except (EvidenceError, BrokenInstall, OSError) as error:
        raise ToolError(str(error)) from None
    return CallToolResult(
        content=[TextContent(type="text", text=document.to_json(compact=True))],
        structured_content=document.model_dump(mode="json", exclude_none=True),
    )


def build_server(root: Path) -> MCPServer:
    """Make the MCP server for the repository at `root`. Each tool's docstring is shown to the client."""
    server = MCPServer("evidence-site", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")

    @server.tool(annotations=_READ_ONLY)
    def evidence() -> CallToolResult:
        """Every claim with its verdict, the totals, and the guarantees that are not supported."""
        return _result(answers.report, root)

    @server.tool(annotations=_READ_ONLY)
    def evidence_claim(id: Annotated[str, Field(description="A claim's id.")]) -> CallToolResult:
        """One claim: its verdict and why, what its test used, what changed since, and whether that test can fail."""
        return _result(answers.claim, root, id)

    @server.tool(annotations=_READ_ONLY)
    def evidence_test(
        id: Annotated[str, Field(description="A test's identity or path, such as tests/test_a.py::test_b.")],
    ) -> CallToolResult:
        """One test: its latest recorded run, and the claims that name it."""
        return _result(answers.test, root, id)

    @server.tool(annotations=_READ_ONLY)
    def evidence_subject(
        key: Annotated[str, Field(description="KIND:ID, such as feature:sign-in or rule:no-secrets.")],
    ) -> CallToolResult:
        """A feature, rule, command, capability or use case: its verdict, and those of its parts."""
        return _result(answers.subject, root, key)

    @server.tool(annotations=_READ_ONLY)
    def evidence_history(
        id: Annotated[str | None, Field(description="A claim's id. Without it, the trend of all guarantees.")] = None,
    ) -> CallToolResult:
        """Earlier CI runs: since when a claim has held, when it last failed or was reworded, and how flaky it is."""
        return _result(answers.history, root, id)

    @server.tool(annotations=_READ_ONLY)
    def evidence_spec(
        path: Annotated[str | None, Field(description="A specification's path. Without it, all of them.")] = None,
        open: Annotated[bool, Field(description="Only what is open, each with its candidate tests.")] = False,
        page: Annotated[int, Field(description="Which page of the answer to give, counted from 1.")] = 1,
    ) -> CallToolResult:
        """Which requirements of the project's documents are covered, waived or open.

        The answer comes in pages. While its `page` is less than its `pages`, ask for the next. To cover a requirement,
        a claim quotes its `quote` if it has one, and else its `text`.

        A candidate only shares words with the requirement: read it before you link it, and leave `review` to a person.
        """
        return _result(answers.open_promises if open else answers.spec_page, root, path, page)

    @server.resource(REPORT_URI, mime_type="application/json")
    def report() -> str:
        """Every claim with its state, as `evidence-site show --format json` gives it."""
        try:
            return answers.report(root).to_json()
        except (EvidenceError, BrokenInstall, OSError) as error:
            raise ResourceError(str(error)) from None

    return server
