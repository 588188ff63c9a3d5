"""The preview, the HTTP API and the MCP server. All are read-only."""
