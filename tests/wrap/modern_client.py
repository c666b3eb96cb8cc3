"""Calls `read` through the command in argv with the official Python client, and prints what came back."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters


async def main() -> None:
    async with Client(StdioServerParameters(command=sys.argv[1], args=sys.argv[2:]), mode="auto") as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        results = [await client.call_tool("read", {"path": path}) for path in ("notes", "~/.ssh/id_rsa")]
        dumped = [result.model_dump(by_alias=True, mode="json") for result in results]
        print(json.dumps({"version": client.protocol_version, "tools": tools, "results": dumped}))


asyncio.run(main())
