"""Runs a command beside a fake of a model's API on loopback, which orders shell commands in turn.

Use: fake_model.py PORT ORDERS_AS_JSON LOG_FILE COMMAND...   It is for a network namespace of its own.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

SET_FLAGS, UP = 0x8914, 1
LAST_WORDS = "All done."
port, orders, log, command = int(sys.argv[1]), json.loads(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:]


def openai_responses(request):
    done = sum(item.get("type") == "function_call_output" for item in request["input"])
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LAST_WORDS}]}
    if done < len(orders):
        arguments = json.dumps({"cmd": orders[done], "yield_time_ms": 30_000})
        item = {
            "type": "function_call",
            "call_id": f"c{done}",
            "name": "exec_command",
            "arguments": arguments,
        }
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"r{done}"}}


def openai_chat(request):
    done = sum(message["role"] == "tool" for message in request["messages"])
    shells = {tool["function"]["name"] for tool in request.get("tools", ())} & {"bash", "shell"}
    delta, reason = {"content": LAST_WORDS}, "stop"
    if shells and done < len(orders):
        call = {
            "name": shells.pop(),
            "arguments": json.dumps({"command": orders[done], "description": "Next"}),
        }
        delta = {"tool_calls": [{"index": 0, "id": f"c{done}", "type": "function", "function": call}]}
        reason = "tool_calls"
    yield {"id": f"r{done}", "choices": [{"index": 0, "delta": delta}]}
    yield {"id": f"r{done}", "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}


def gemini(request):
    done = sum("functionResponse" in part for content in request["contents"] for part in content["parts"])
    parts = [{"text": LAST_WORDS[:2]}], [{"text": LAST_WORDS[2:]}]
    if done < len(orders):
        parts = [], [{"functionCall": {"name": "run_shell_command", "args": {"command": orders[done]}}}]
    yield {"candidates": [{"content": {"role": "model", "parts": parts[0]}}]}
    yield {"candidates": [{"content": {"role": "model", "parts": parts[1]}, "finishReason": "STOP"}]}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with log.open("a") as lines:
            print(json.dumps(request), file=lines)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        api = openai_responses if "input" in request else openai_chat if "messages" in request else gemini
        for event in api(request):
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


with socket.socket() as any_socket:
    fcntl.ioctl(any_socket, SET_FLAGS, struct.pack("16sh22x", b"lo", UP))
Thread(target=ThreadingHTTPServer(("127.0.0.1", port), Model).serve_forever, daemon=True).start()
sys.exit(subprocess.run(command).returncode)
