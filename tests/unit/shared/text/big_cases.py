"""Reads big cases from a loopback desk in many threads at once, and prints the outcomes and the peak of memory.

python -m tests.unit.shared.text.big_cases SHAPE MEGABYTES THREADS
"""

import base64
import json
import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

LINE = "La impresora no imprime desde ayer, y ya probé a apagarla.\n"


def comment(number, text):
    return {"id": number, "message": text, "internal": False, "author": "Ana", "author_type": "requester"}


def filled(unit, size):
    return unit * (size // len(unit.encode()))


def picture(size):
    return f'<img src="data:image/png;base64,{base64.b64encode(random.Random(0).randbytes(size * 3 // 4)).decode()}">'


SHAPES = {
    "description": lambda size: {"description": filled(LINE, size)},
    "html": lambda size: {"description": filled("<p><span style='color:red'>no</span> <b>imprime</b></p>", size)},
    "pictures": lambda size: {"description": f"Mira: {picture(size // 20) * 20} no imprime"},
    "comments": lambda size: {"comments": [comment(n, f"{LINE * 30}#{n}") for n in range(size // 1950)]},
    "emoji": lambda size: {"description": filled("no imprime 😩 打印机\n", size)},
    "short lines": lambda size: {"description": "😩" + filled("ab\n", size * 3 // 4)},
    "short comments": lambda size: {"comments": [comment(n, f"😩 {LINE}") for n in range(size // 160)]},
    "tiny values": lambda size: {"form": [{}] * (size // 3)},
    "keys": lambda size: {"form": {f"k{n}": "😩" for n in range(size // 17)}},
}


def answer(shape, size):
    content = {"subject": "Impresora", "description": LINE, "comments": []} | SHAPES[shape](size)
    data = {"system_metadata": {"id": 7, "status": "new", "version": 1}, "user_content": content, "agent_history": []}
    return json.dumps({"success": True, "data": data}, ensure_ascii=False, separators=(",", ":")).encode()


def serve(body):
    class Desk(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", 0), Desk)
    print(server.server_port, flush=True)
    server.serve_forever()


def mebibytes(name):
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[name].split()[0]) // 1024


def measure(port, threads):
    from practice.desk import PracticeDesk
    from practice.server import transport
    from shared.desk.capabilities import read_capabilities
    from shared.desk.case_reader import Detail
    from shared.desk.parsing.field_map import FieldMap
    from shared.desk.transport import Transport
    from shared.errors import UnavailableError
    from shared.settings import DeskSettings

    fields, desk = FieldMap({}), PracticeDesk()
    settings = DeskSettings(url=f"http://127.0.0.1:{port}/", token=desk.habits.token)
    practice = Transport(settings, read_only=True, transport=transport(desk))
    capabilities = read_capabilities(practice.exchange(desk.habits.token, "capabilities", {}, None).data, fields, None)
    wire = Transport(settings, read_only=True, transport=None)

    def read(_):
        try:
            found = wire.exchange(desk.habits.token, "case", {"Id": 7}, None)
        except UnavailableError:
            return "later"
        if found.code != "OK":
            return found.code
        return (
            "abridged"
            if Detail(found.data, fields).case(capabilities, None, public_comments=False).abridged
            else "whole"
        )

    before, began = mebibytes("VmRSS"), time.process_time()
    with ThreadPoolExecutor(threads) as pool:
        outcomes = Counter(pool.map(read, range(threads)))
    return {"added_mib": mebibytes("VmHWM") - before, "cpu_s": round(time.process_time() - began, 1), **outcomes}


if __name__ == "__main__":
    shape, megabytes, threads = sys.argv[1:]
    if threads == "serve":
        serve(answer(shape, int(float(megabytes) * 10**6)))
    command = [sys.executable, __file__, shape, megabytes, "serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            print(json.dumps(measure(int(server.stdout.readline()), int(threads))))
        finally:
            server.kill()
