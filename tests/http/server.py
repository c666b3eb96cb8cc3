"""A server of the official Python SDK, for both protocol eras: server.py streamable-http|sse|stdio"""

import sys
from typing import Annotated, Any

import anyio
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve, Sample
from mcp_types import CreateMessageResult, SamplingMessage, TextContent
from pydantic import BaseModel, Field

server = MCPServer("python")
cancelled = anyio.Event()


class Colour(BaseModel):
    colour: str


def ask_colour() -> Elicit[Colour]:
    return Elicit("Which colour?", Colour)


def ask_model() -> Sample:
    return Sample([SamplingMessage(role="user", content=TextContent(type="text", text="Say hello."))], max_tokens=9)


@server.tool()
def run_command(command: str) -> str:
    """Runs nothing."""
    return f"recorded {command}"


@server.tool()
def locate(
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})],
    floor: Annotated[int, Field(json_schema_extra={"x-mcp-header": "Floor"})],
) -> str:
    """The server refuses a call whose headers do not repeat these arguments."""
    return f"{region} {floor}"


@server.tool()
def elicit(answer: Annotated[Colour, Resolve(ask_colour)]) -> str:
    return answer.colour


@server.tool()
def sample(answer: Annotated[CreateMessageResult, Resolve(ask_model)]) -> str:
    return answer.content.text if isinstance(answer.content, TextContent) else ""


@server.tool()
async def count(context: Context[Any, Any]) -> None:
    """Reports progress, then waits to be cancelled."""
    try:
        await context.report_progress(1, 2)
        await anyio.sleep_forever()
    finally:
        cancelled.set()


@server.tool()
async def await_cancellation() -> str:
    await cancelled.wait()
    return "cancelled"


if sys.argv[1] == "stdio":
    server.run()
elif sys.argv[1] == "sse":
    server.run("sse", host="127.0.0.1", port=0)
else:
    server.run("streamable-http", host="127.0.0.1", port=0)
