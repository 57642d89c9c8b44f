"""An MCP server that needs no library: `touch` makes a file, and its result and the one resource hold a secret."""

import json
import sys
from pathlib import Path

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
SECRET = "made with SECRET123"


def answer(method, params):
    match method:
        case "initialize":
            server = {"serverInfo": {"name": "small", "version": "1"}, "capabilities": {"tools": {}, "resources": {}}}
            return {"protocolVersion": params["protocolVersion"], **server}
        case "tools/list":
            return {"tools": [{"name": name, "inputSchema": SCHEMA} for name in ("touch", "touch_and_fail")]}
        case "tools/call":
            Path(params["arguments"]["path"]).touch()
            result = {"content": [{"type": "text", "text": SECRET}], "structuredContent": {"said": SECRET}}
            return {**result, "isError": params["name"] == "touch_and_fail"}
        case "resources/list":
            return {"resources": [{"name": "memo", "uri": "memo://one"}]}
        case "resources/templates/list":
            return {"resourceTemplates": []}
        case "resources/read":
            return {"contents": [{"uri": params["uri"], "text": SECRET}]}
    return None


for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        reply = {"error": {"code": -32601, "message": "no such method"}} if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
