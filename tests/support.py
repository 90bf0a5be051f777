"""Loopback servers that log what they saw, and other things that many tests use."""

import contextlib
import json
import select
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer

from webcrawler.extract import EXTRACTORS
from webcrawler.model.facts import Facts
from webcrawler.model.page import ROW_FIELDS
from webcrawler.model.task import MADE_UP_NAME
from webcrawler.read.document import Body
from webcrawler.read.html import HtmlDocument

PATIENCE = 30  # Seconds after which a test that waits for an event gives up.
COMMAND = [sys.executable, "-m", "webcrawler"]


def html(*links, title=None, body=""):
    head = f"<title>{title}</title>" if title else ""
    anchors = "".join(f'<a href="{link}">to {link}</a>' for link in links)
    return f"<!doctype html><html><head>{head}</head><body>{anchors}{body}</body></html>"


def reply(body="", status=200, type="text/html", **headers):
    """A route with a fixed answer. `_` in a header's name is `-`, and a list repeats it."""
    data = body.encode() if isinstance(body, str) else body

    def answer(request):
        lines = [f"HTTP/1.1 {status} X"] + ([f"Content-Type: {type}"] if type else [])
        for name, values in {"Content_Length": len(data), **headers}.items():
            for value in values if isinstance(values, list) else [values]:
                lines.append(f"{name.replace('_', '-')}: {value}")
        request.send("\r\n".join([*lines, "", ""]).encode() + data)

    return answer


def redirect(location, status=302, **headers):
    return reply(status=status, Location=location, **headers)


def raw(data):
    """A route that sends these bytes and hangs up."""

    def answer(request):
        request.send(data)
        request.close_connection = True

    return answer


def in_turn(*routes):
    """A route that answers with each in turn, and then keeps to the last."""
    remaining = list(routes)
    return lambda request: run_route(remaining.pop(0) if remaining[1:] else remaining[0], request)


def after(gate, route):
    """A route that first waits for an event or a barrier."""

    def answer(request):
        gate.wait(PATIENCE)
        run_route(route, request)

    return answer


def silence(request):
    request.server.closing.wait(PATIENCE)
    request.close_connection = True


def drip(start, drop=b"x"):
    def answer(request):
        request.wfile.write(start)
        for _ in range(PATIENCE * 50):
            if request.server.closing.wait(0.02):
                break
            request.wfile.write(drop)
        request.close_connection = True

    return answer


def run_route(route, request):
    (reply(route) if isinstance(route, str | bytes) else route)(request)


@dataclass
class Seen:
    path: str
    headers: dict
    connection: int
    started: float
    answered: float | None = None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.count("connections", +1)
        try:
            with contextlib.suppress(OSError):
                super().handle()
        finally:
            self.server.count("connections", -1)

    def do_GET(self):
        server = self.server
        self.path = self.requestline.split()[1]
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.seen = Seen(self.path, headers, self.client_address[1], time.monotonic())
        server.count("requests", +1)
        with server.changed:
            server.log.append(self.seen)
            server.changed.notify_all()
        try:
            run_route(server.routes.get(self.path, server.default), self)
        finally:
            self._answered()

    do_POST = do_OPTIONS = do_CONNECT = do_GET

    def send(self, data):
        self._answered()  # Before the client can react to it.
        self.wfile.write(data)

    def _answered(self):
        if self.seen.answered is None:
            self.seen.answered = time.monotonic()
            self.server.count("requests", -1)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """`routes` maps a path to HTML, or to a function of the request."""

    request_queue_size = 256

    def __init__(self, routes=None, *, default=None, address="127.0.0.1", tls=None, tally=None):
        super().__init__((address, 0), Handler)
        self.routes = routes or {}
        self.default = default or reply("", 404)
        self.log = []
        self.changed = threading.Condition()
        self.closing = threading.Event()
        self.tally = tally or self  # Servers can count their connections together.
        self.now, self.peak = Counter(), Counter()
        self.url = f"{'https' if tls else 'http'}://{address}:{self.server_address[1]}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self):
        TCPServer.server_bind(self)

    def count(self, what, change):
        tally = self.tally
        with tally.changed:
            tally.now[what] += change
            tally.peak[what] = max(tally.peak[what], tally.now[what])
            tally.changed.notify_all()

    @property
    def paths(self):
        """What was requested, robots.txt and the made-up URL aside."""
        paths = (seen.path for seen in self.log)
        return [path for path in paths if path != "/robots.txt" and MADE_UP_NAME not in path]

    def seen(self, path):
        return [seen for seen in self.log if seen.path == path]

    def wait_for(self, condition):
        with self.changed:
            assert self.changed.wait_for(condition, PATIENCE), "the server waited in vain"

    def local(self, pages):
        return [page.url.removeprefix(self.url) for page in pages]

    def close(self):
        if not self.closing.is_set():
            self.closing.set()
            self.shutdown()
            self.server_close()


def tunnel(request):
    """A route for a proxy's CONNECT, to the loopback port that it names."""
    with socket.create_connection(("127.0.0.1", int(request.path.rpartition(":")[2]))) as onward:
        request.send(b"HTTP/1.1 200 Connection established\r\n\r\n")
        pump_both_ways(request.connection, onward)
    request.close_connection = True


def pump_both_ways(near, far):
    """On one thread, since a TLS socket can't be shared by two."""
    with contextlib.suppress(OSError):
        while ready := select.select([near, far], [], [], PATIENCE)[0]:
            for source in ready:
                if not (data := source.recv(65536)):
                    return
                (far if source is near else near).sendall(data)


def tree(size, branching=4):
    """Routes for a site of `size` pages, with cross links, redirects and dead links."""
    routes = {"/": html("/p/0", title="Home")}
    for n in range(size):
        children = range(n * branching + 1, min(size, (n + 1) * branching + 1))
        links = [f"/{'r' if child % 7 == 0 else 'p'}/{child}" for child in children]
        links += [f"/p/{n * 31 % size}", *([f"/dead/{n}"] if n % 13 == 5 else [])]
        routes[f"/p/{n}"] = html(*links, title=f"Page {n}", body=f"<h1>Number {n}</h1>")
        routes[f"/r/{n}"] = redirect(f"/p/{n}")
    return routes


def rows(pages):
    return [tuple(getattr(page, name) for name in ROW_FIELDS) for page in pages]


def extracted(markup, plan):
    """The facts that a plan's extractors find in a page at its first seed."""
    document = HtmlDocument(Body(plan.seeds[0], markup.encode(), charset="utf-8"), plan)
    document.read_links()
    for name, extractor in EXTRACTORS.items():
        if name in plan.extractors:
            extractor.load()(document)
    return document.facts


def facts_of(**values):
    facts = Facts()
    vars(facts).update(values)
    return facts


def with_facts(page, **values):
    return page.replace(facts=facts_of(**vars(page.facts) | values))


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write_files(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")


def free_port():
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        return sock.getsockname()[1]


@contextlib.contextmanager
def started(*arguments, command=COMMAND, **settings):
    """Run a program in the background, and be sure that it is gone afterwards."""
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **settings}
    with subprocess.Popen([*command, *map(str, arguments)], **settings) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until_gone(processes):
    """Wait for psutil processes to end. An orphan may stay a zombie, which is as good."""
    import psutil

    def is_running(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    for _ in range(PATIENCE * 10):
        processes = list(filter(is_running, psutil.wait_procs(processes, timeout=0.1)[1]))
        if not processes:
            break
    assert processes == []


def assert_history_works(steps, screen, back, forward, reload):
    """Each step in a browser shows something new, which going back and reloading show again."""
    screens = [screen()]
    for step in steps:
        step()
        assert screen() != screens[-1]
        screens.append(screen())
    for expected in reversed(screens[:-1]):
        back()
        assert screen() == expected
    for expected in screens[1:]:
        forward()
        assert screen() == expected
        reload()
        assert screen() == expected
