"""The audit's checks of redirects: links to them, chains of them, and where the seeds end."""

from collections import defaultdict

from ...model.outcomes import Chain
from ...model.verdicts import is_login_url
from ...model.wording import counted
from .entries import Entry, Line, Record, group
from .inventory import PERMANENT, Inventory, Place, Row, is_home

_MANY_SEEDS = 3  # On one home page.


def check_redirects(record: Record) -> None:
    site = record.site
    chains = {n: site.crawled.chain(row.url) for n, row in enumerate(site.rows) if row.redirect}
    _check_links(record, chains)
    _check_chains(record, chains)


def _check_links(record: Record, chains: dict[int, Chain[Row]]) -> None:
    site, linked = record.site, []
    for n, chain in chains.items():
        row, end = site.rows[n], chain.url
        # A link to a dead end is a broken one. A login or a cookie leaves no better URL to link to.
        if row.error or site.why_dead(row.url) or end == row.url or _is_login(chain):
            continue
        lines = sorted(
            (on, text and f"“{text}”")
            for text, url, pages in site.links_to(row)
            for on in pages
            if url == row.url and on in record.documents
        )
        if lines:
            linked.append(Entry(None, f"{row.status} to {end}", lines, n))
    record.add_groups("redirect-links", linked)


def _check_chains(record: Record, chains: dict[int, Chain[Row]]) -> None:
    later = {hop.position for chain in chains.values() for hop in chain.hops[1:]}
    covered: set[int] = set()
    found = []
    # Heads go first, so that no chain is listed from its middle. What remains is in a loop.
    for n in sorted(chains, key=later.__contains__):
        hops, end = [hop.position for hop in chains[n].hops], record.site.place(chains[n].url)
        if n not in covered and (len(hops) > 1 or end in hops):
            covered.update(hops)
            length = counted(len(hops), "hop")
            ending = "back to" if end in hops else "not followed" if isinstance(end, str) else ""
            lines: list[Line] = [*((hop, "") for hop in hops), (end, ending)]
            found.append(Entry(None, f"A loop of {length}" if end in hops else length, lines))
    record.add_groups("redirects", found)


def _is_login(chain: Chain[Row]) -> bool:
    return is_login_url(chain.url) or bool(chain.last and chain.last.is_login)


def check_seeds(record: Record) -> None:
    """After a migration the seeds are the old URLs."""
    site, rows = record.site, record.site.rows
    chains = {n: site.crawled.chain(row.url) for n, row in enumerate(rows) if row.parent is None}
    homes = {site.place(chain.url) for n, chain in chains.items() if is_home(rows[n].url)}
    dead, temporary, unread = [], [], set()
    landings: defaultdict[str, list[int]] = defaultdict(list)
    for n, chain in chains.items():
        end = site.place(chain.url)
        if error := chain.end and chain.end.error:
            dead.append(Entry(n, error, [(end, "ends at")] if end != n else []))
        elif isinstance(end, str):
            unread.add(end)
        # A home page may well choose a language, and any page may set a cookie.
        if error or is_home(rows[n].url) or chain.url == rows[n].url:
            continue
        if hop := _temporary_hop(chain):
            temporary.append(Entry(n, hop, [(end, "ends at")]))
        if home := _home_at(site, end, homes):
            landings[home].append(n)
    record.entries |= {"seed-dead": dead, "seed-temporary": temporary}
    record.note_unread(unread, "seed-dead")
    record.add_groups(
        "seed-home",
        (group("", on, site.place(url)) for url, on in landings.items() if len(on) >= _MANY_SEEDS),
    )


def _temporary_hop(chain: Chain[Row]) -> str | None:
    for row in chain.hops:
        if row.status not in PERMANENT and row.redirect != row.url:
            return f"{row.status} at {row.url}"
    return None


def _home_at(site: Inventory, end: Place, homes: set[Place]) -> str | None:
    """Return the home page that is there. `/?from=old` is one, and `/?p=12` is another page."""
    url = site.url_of(end)
    if end in homes or is_home(url):
        return url
    bare = url.partition("?")[0]
    if isinstance(end, str) or not is_home(bare):
        return None
    row, home = site.rows[end], site.place(bare)
    is_alike = isinstance(home, int) and row.digest and row.digest == site.rows[home].digest
    return bare if is_alike or row.canonical == bare else None
