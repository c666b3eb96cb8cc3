"""Drives server.py with the official Python client and prints what it saw: client.py URL auto|legacy|sse [CLI]

With CLI, the path of our program, it goes through `connect`.
"""

import json
import sys
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp_types import CreateMessageResult, ElicitResult, TextContent


async def sample(context: object, params: object) -> CreateMessageResult:
    return CreateMessageResult(role="assistant", model="none", content=TextContent(type="text", text="Hello."))


async def elicit(context: object, params: object) -> ElicitResult:
    return ElicitResult(action="accept", content={"colour": "teal"})


async def call(client: Client, name: str, arguments: dict[str, Any] | None = None) -> str:
    block = (await client.call_tool(name, arguments or {})).content[0]
    return block.text.splitlines()[0] if isinstance(block, TextContent) else ""


async def cancel_at_first_progress(client: Client) -> None:
    with anyio.CancelScope() as scope:

        async def cancel(progress: float, total: float | None, message: str | None) -> None:
            scope.cancel()

        await client.call_tool("count", {}, progress_callback=cancel)


async def main(url: str, mode: str, cli: str | None = None) -> None:
    direct = sse_client(url) if mode == "sse" else url
    async with Client(
        StdioServerParameters(command=cli, args=["connect", url]) if cli else direct,
        mode="auto" if mode == "auto" else "legacy",
        sampling_callback=sample,
        elicitation_callback=elicit,
        read_timeout_seconds=60,
    ) as client:
        await cancel_at_first_progress(client)
        seen = {
            "version": client.protocol_version,
            "allowed": await call(client, "run_command", {"command": "ls"}),
            "blocked": await call(client, "run_command", {"command": "rm -rf /"}),
            "sampled": await call(client, "sample"),
            "elicited": await call(client, "elicit"),
            "count": await call(client, "await_cancellation"),
        }
    print(json.dumps(seen))


anyio.run(lambda: main(*sys.argv[1:]))
