"""For tests of child agents: a parent on the model server, agent files, and a child that waits."""

import json

from iosm.testing import launch
from support.model_server import Scripted, text_of

WAIT_IN_BASH = Scripted(calls=[("bash", {"command": "echo $PPID $$ >pids.tmp; mv pids.tmp pids; exec sleep 300"})])


def parent(product, *extensions, **options):
    """Its own model is scripted unless `options` name one. Agents from `define` use the server's."""
    return launch(*extensions, cwd=product.cwd, agent_dir=product.agent_dir, **{"screen": False} | options)


def define(folder, name, body="", **fields):
    fields = {"name": name, "description": f"The {name}", "model": "mock/mock-1"} | fields
    path = folder / "agents" / f"{name}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    front = [f"{key.replace('_', '-')}: {json.dumps(value)}" for key, value in fields.items()]
    path.write_text("\n".join(["---", *front, "---", body]))
    return path


def last_said(request):
    return text_of(request["messages"][-1])


def tools_in(request):
    return {tool["function"]["name"] for tool in request.get("tools", ())}


async def waiting_pids(app):
    """The child and its command, once `WAIT_IN_BASH` has started."""
    await app.until((app.ctx.cwd / "pids").exists)
    return (app.ctx.cwd / "pids").read_text().split()
