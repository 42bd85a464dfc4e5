"""The MCP server: a thin front on Wiki, like the CLI. Needs the `mcp` extra."""
