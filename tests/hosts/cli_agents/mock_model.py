"""A scripted model on loopback that speaks the streaming APIs of Anthropic, OpenAI and Gemini."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def text_in(value):
    """Every string inside a JSON value, one a line."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(text_in(item) for item in value)
    return value if isinstance(value, str) else ""


class Anthropic:
    history = "messages"

    @staticmethod
    def events(number, call):
        if call:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock", "content": []}
        return [
            {"type": "message_start", "message": {**message, "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]

    @staticmethod
    def is_call(message):
        return message["role"] == "assistant"


class OpenAI:
    history = "input"

    @staticmethod
    def events(number, call):
        if not call:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
        elif isinstance(call[1], str):
            item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": call[0], "input": call[1]}
        else:
            arguments = json.dumps(call[1])
            item = {"type": "function_call", "call_id": f"call_{number}", "name": call[0], "arguments": arguments}
        response = {"id": f"resp_{number}"}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        ]

    @staticmethod
    def is_call(item):
        return item.get("type") in ("function_call", "custom_tool_call")


class Google:
    history = "contents"

    @staticmethod
    def events(number, call):
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "done"}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]

    @staticmethod
    def is_call(content):
        return content["role"] == "model"


class Model:
    """Makes the calls of a script, one a turn.

    A step is a tool's name and arguments, or a function from what the model has been told so far to those.
    """

    def __init__(self, api, script):
        self.api, self.script = api, script
        self.told, self.offered = {}, []

    def answer(self, request):
        # Hosts also ask for titles and summaries, and offer no tools then.
        if not request.get("tools"):
            return self.api.events(0, None)
        self.offered, replies = request["tools"], []
        for item in request[self.api.history]:
            if self.api.is_call(item):
                replies.append([])
            elif replies:
                replies[-1].append(item)
        self.told = {name: text_in(reply) for name, reply in zip(self.script, replies, strict=False)}
        step = [*self.script.values(), None][min(len(replies), len(self.script))]
        return self.api.events(len(replies), step(self.told) if callable(step) else step)


@contextmanager
def serving(model):
    """Yields the model's base URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            events = model.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
