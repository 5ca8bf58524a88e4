"""A real MCP server, made with the SDK. With the argument `http` it prints its port and serves on loopback."""

import io
import os
import socket
import sys
import threading
from pathlib import Path

import anyio
import PIL.Image
import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("sample")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    print("NOISE on stderr", file=sys.stderr, flush=True)
    return a + b


@server.tool(name="who.am/i")
def about() -> str:
    return f"{os.getpid()} {os.getcwd()} {os.environ.get('GIVEN')} {os.environ.get('SECRET')}"


@server.tool()
def header(ctx: Context) -> str:
    return ctx.request_context.request.headers["x-token"]


@server.tool()
def refuse() -> str:
    raise ToolError("not today")


@server.tool()
def pictures() -> list[Image]:
    PIL.Image.new("RGB", (4, 4)).save(buffer := io.BytesIO(), "PNG")
    return [Image(data=buffer.getvalue(), format="png"), Image(data=b"junk", format="png")]


@server.tool()
def flood() -> str:
    return "line\n" * 50_000


@server.tool()
async def hang(ctx: Context) -> str:
    try:
        await ctx.report_progress(1, 2, "halfway")
        await anyio.sleep_forever()
    finally:
        Path("cancelled").touch()


@server.tool()
async def evolve(ctx: Context) -> str:
    server.remove_tool("add")
    server.add_tool(lambda: "new", name="fresh")
    await ctx.notify_tools_changed()
    return "changed"


@server.tool()
def die() -> str:
    os._exit(3)


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run([listener])
else:
    server.run()
    if sys.argv[1:] == ["stubborn"]:
        threading.Event().wait()
