"""A server on the official Python SDK."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("python-peer")


@server.tool()
def read(path: str) -> str:
    """Repeats the path, and opens nothing."""
    return f"asked for {path}"


server.run()
