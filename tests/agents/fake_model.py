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
port, orders, log, command = int(sys.argv[1]), json.loads(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        log.write_text(json.dumps(request))
        done = sum(item.get("type") == "function_call_output" for item in request["input"])
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "All done."}],
        }
        if done < len(orders):
            arguments = json.dumps({"cmd": orders[done], "yield_time_ms": 30_000})
            item = {
                "type": "function_call",
                "call_id": f"c{done}",
                "name": "exec_command",
                "arguments": arguments,
            }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in (
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{done}"}},
        ):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


with socket.socket() as any_socket:
    fcntl.ioctl(any_socket, SET_FLAGS, struct.pack("16sh22x", b"lo", UP))
Thread(target=ThreadingHTTPServer(("127.0.0.1", port), Model).serve_forever, daemon=True).start()
sys.exit(subprocess.run(command).returncode)
