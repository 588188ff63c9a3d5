"""One function for each command. The command line, HTTP and MCP all call these, and only present the answers."""
