"""A generated site on loopback, served by a process of its own that costs little CPU.

Page n links to ten children and five others. `/gallery/n` has three images, and `/stats`
tells what the server saw.
"""

import asyncio
import json
import multiprocessing
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from multiprocessing.connection import Connection
from typing import Any
from urllib.request import ProxyHandler, build_opener

HOME = "/section/0/page/0"
TEXT = "<p>Some words of the kind that fill an ordinary page.</p>" * 30


@dataclass
class Site:
    pages: int
    latency: float = 0
    hosts: int = 1
    stall_until: int = 0  # Page 1 is answered only after this many others.


@contextmanager
def serve(site: Site) -> Iterator[list[str]]:
    """Give the origin of each host."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_main, args=(site, theirs))
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        process.kill()
        process.join()


def stats(origin: str) -> Any:
    with build_opener(ProxyHandler({})).open(f"{origin}/stats") as response:
        return json.load(response)


def _page(site: Site, number: int) -> str:
    links = [*range(number * 10 + 1, min(number * 10 + 11, site.pages))]
    links += [
        0,
        number // 10,
        *(number * prime % site.pages for prime in (7919, 104_729, 1_299_709)),
    ]
    anchors = "".join(f'<li><a href="/section/{n % 97}/page/{n}">Page {n}</a>' for n in links)
    return f"<!doctype html><title>Page {number}</title><ul>{anchors}</ul>{TEXT}"


def _main(site: Site, parent: Connection) -> None:
    times: defaultdict[str, list[float]] = defaultdict(list)
    stall = {"pages": 0, "released_after": 0}
    released = asyncio.Event()

    async def content(path: str) -> tuple[str, str]:
        name = path.rpartition("/")[2]
        if path == "/stats":
            moments = [moment for host in times.values() for moment in host]
            gaps = [b - a for host in times.values() for a, b in pairwise(host)]
            seen = {"requests": len(moments), "span": max(moments) - min(moments), "gap": min(gaps)}
            return "application/json", json.dumps(seen | stall)
        if site.latency:
            await asyncio.sleep(site.latency)
        if path.startswith("/gallery/"):
            return "text/html", "".join(f"<img src=/{name}-{n}.png>" for n in range(3))
        if not name.isdigit():
            return ("image/png", TEXT) if name.endswith(".png") else ("text/plain", "")
        if name == "1" and site.stall_until:
            await released.wait()
            stall["released_after"] = stall["pages"]
        stall["pages"] += 1
        if stall["pages"] == site.stall_until:
            released.set()
        return "text/html", _page(site, int(name))

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = writer.get_extra_info("sockname")[0]
        try:
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split(None, 2)[1].decode()
                if path != "/stats":
                    times[host].append(time.monotonic())
                media_type, body = await content(path)
                head = f"Content-Type: {media_type}\r\nContent-Length: {len(body)}"
                writer.write(f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}".encode())
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def listen() -> None:
        servers = [
            await asyncio.start_server(answer, f"127.0.0.{n + 1}") for n in range(site.hosts)
        ]
        parent.send(["http://{}:{}".format(*server.sockets[0].getsockname()) for server in servers])
        await asyncio.to_thread(parent.poll, None)  # Until the benchmark has gone.

    asyncio.run(listen())
