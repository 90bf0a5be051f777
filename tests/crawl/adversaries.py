"""More sites for `endless.SITES`, laid out as real software does, with a trait that misleads."""

import itertools
import re
from urllib.parse import quote, urlencode

from tests.crawl.endless import SITES, page, query, site, word
from tests.crawl.lookalikes import FORM, NOINDEX, cells, chained, day, digest, numbers, prose

_requests = itertools.count(7000)


@site([f"/viewtopic.php?f=2&t={n}" for n in range(40, 400)])
def forum_whose_first_topics_are_for_members(path):
    chosen = query(path)
    if "t" in chosen:
        return page(prose(path)) if int(chosen["t"]) >= 40 else NOINDEX + page(FORM)
    start = int(chosen.get("start", 0))
    links = [(f"/viewtopic.php?f=2&t={n}", word(n)) for n in range(start, start + 20)]
    return page("Forum", *links, *[(f"/viewforum.php?f=2&start={start + 20}", "»")] * (start < 380))


@site([f"/index.php?title={word(n)}&lang=fi" for n in range(300)])
def wiki_that_starts_with_hidden_stubs(path):
    n = next((n for n in range(300) if word(n) == query(path).get("title")), -1)
    links = [
        (f"/index.php?title={word(x)}&lang=fi", word(x)) for x in range(n + 1, min(n + 4, 300))
    ]
    return NOINDEX + page("Tynkä.", *links) if 0 <= n < 30 else page(prose(n), *links)


def readings(n):
    options = {"units": "imperial", "lang": "de", "view": "chart", "height": "10m"}
    links = (f"<a href='?date={day(n)}&{name}={x}'>{name}</a>" for name, x in options.items())
    return cells(numbers(n, 6, 900)) + "".join(links)


@site([f"/station?date={day(n)}" for n in range(1500)], most=8000)
def readings_with_four_options(path):
    if "date" not in query(path):
        return page("Station", (f"/station?date={day(0)}", "First"))
    n = (day(0).fromisoformat(query(path)["date"]) - day(0)).days
    return page(readings(n), *[(f"/station?date={day(n + 1)}", "»")] * (n < 1499))


@site([f"/tag/{word(t)}/page/{n}" for t in range(15) for n in range(1, 121)])
def tag_archives_of_posts_that_are_known(path):
    if path.startswith("/post"):
        return page(prose(path), *((f"/tag/{word(t)}/page/1", word(t)) for t in range(15)))
    n = int((re.findall(r"\d+", path) or [0])[0])
    posts = [(f"/post/{word(x)}", word(-x)) for x in range(240) if not n or x // 2 == n - 1]
    return page("", *posts, *[(f"{path.rpartition('/')[0]}/{n + 1}", "»")] * (0 < n < 120))


@site(
    [
        f"/bibel?buch={b}&kapitel={c}&vers={v}"
        for b in range(4)
        for c in range(20)
        for v in range(20)
    ]
)
def verses_under_bare_indexes(path):
    chosen = query(path)
    if "vers" in chosen:
        return page(prose(path))
    name, count = [("buch", 4), ("kapitel", 20), ("vers", 20)][len(chosen)]
    return page("", *((f"/bibel?{urlencode(chosen | {name: n})}", n) for n in range(count)))


@site([f"/ware/{n}" for n in range(900)], most=4000)
def category_whose_first_pages_are_all_on_offer(path):
    if path.startswith("/ware"):
        return page(prose(path))
    chosen = query(path)
    if "kat" not in chosen:
        offers = [(f"/ware/{n}", word(n)) for n in range(900) if n % 300 < 100]
        return page("Angebote", *offers, *((f"/liste?kat={k}", k) for k in "abc"))
    n = int(chosen.pop("seite", 1))
    first = "abc".index(chosen["kat"]) * 300 + n * 10 - 10
    links = [(f"/ware/{x}", word(x)) for x in range(first, first + 10) if len(chosen) == 1]
    for name in ("farbe", "marke", "stoff", "form", "preis"):
        links += [(f"/liste?{urlencode(chosen | {name: x})}", x) for x in "uvw"]
    more = [(f"/liste?{urlencode(chosen | {'seite': n + 1})}", "»")]
    return page("", *links, *more * (n < 30 and len(chosen) == 1))


@site([f"/item?sku={word(n)}&shop=main" for n in range(500)])
def items_that_all_name_their_category_as_canonical(path):
    if "sku" in query(path):
        return "<link rel=canonical href=/katalog>" + page(f"€{int(digest(path)[:4], 16)}")
    n = int(query(path).get("p", 0))
    links = [(f"/item?sku={word(x)}&shop=main", word(x)) for x in range(n * 10, n * 10 + 10)]
    return page("", *links, *[(f"/katalog?p={n + 1}", "»")] * (n < 49))


def score(n):
    home, away, *goals = numbers(n, 4, 9)
    return f"<h1>{word(home)} – {word(away)}</h1><p>{goals[0]}:{goals[1]}</p><p>{day(n)}</p>"


# Known words and one number are nothing new, so this holds only as far as the budget.
chained("match_results", 1200, lambda n: f"/spiel/{digest(n)[:12]}", score)
chained(
    "videos", 1500, lambda n: f"/clip/{day(n)}", "<iframe src=//tube.test/e?v={}></iframe>".format
)
chained(
    "comics_as_backgrounds",
    1500,
    "/strip?n={}".format,
    lambda n: f"<div style='background: url(/strips/{digest(n)}.png)'></div>",
)


@site([], most=4000)
def large_calendar_pages_that_end_in_html(path):
    n = int((re.findall(r"\d+", path) or [24_000])[0])
    text = f"<script>{'var x;' * 9000}</script><h1>{word(n % 12)} {n // 12}</h1>"
    return page(text, (f"/agenda/m{n - 1}.html", "«"), (f"/agenda/m{n + 1}.html", "»"))


@site([], most=4000)
def calendar_with_a_quotation_and_a_banner(path):
    n, now = int(query(path).get("woche", 0)), next(_requests)
    text = (
        f"<h1>{day(n * 7)}</h1><aside>{prose(now % 20)}<img src=/ads/{now % 7}.png?r={now}></aside>"
    )
    return page(text, (f"/plan?woche={n - 1}", "«"), (f"/plan?woche={n + 1}", "»"))


@site([], most=4000)
def room_bookings_with_a_link_for_each_hour(path):
    chosen = query(path)
    if path.startswith("/login"):
        return page(FORM)
    n, room = int(chosen.get("t", 1_900_000_000)), chosen.get("room", "1")
    links = [(f"/day.php?room={room}&t={n + step}", "»") for step in (-86400, 86400)]
    links += [(f"/day.php?room={x}&t={n}", word(x)) for x in range(1, 5)]
    slots = (quote(f"/book.php?room={room}&t={n + hour * 3600}", safe="") for hour in range(8))
    text = f"<h1>{day(n // 86400 - 16000):%A %d %B %Y}</h1>" + cells(
        f"{h}:00" for h in range(9, 17)
    )
    return page(text, *links, *((f"/login?back={slot}", "+") for slot in slots))


@site([f"/doc/{word(n)}" for n in range(20)], most=4000)
def breadcrumbs_that_grow_in_the_query(path):
    address, trail = path.partition("?")[0], query(path).get("trail", "")
    via = f"?trail={trail}.{address[5:]}" if address.startswith("/doc") else ""
    links = [(f"/doc/{word(n)}{via}", word(n)) for n in numbers(address, 3, 20)]
    links += [(f"/doc/{word(n)}", word(n)) for n in range(20) if not via]
    return page(prose(address) + f"<p>{trail.replace('.', ' › ')}</p>", *links)


@site([f"/news/{word(n)}" for n in range(50)], most=4000)
def pager_that_repeats_its_last_page_with_a_timestamp(path):
    if path.startswith("/news"):
        return page(prose(path))
    n, now = int((re.findall(r"\d+", path) or [0])[0]), next(_requests)
    links = [(f"/news/{word(x)}", word(x)) for x in range(min(n, 9) * 5, min(n, 9) * 5 + 5)]
    load = f"{now % 43 + 100} queries, {now * 7919 % 9000} kB, {now % 997} online"
    return page(
        f"Page {n}<footer>{load}</footer>",
        *links,
        *((f"/list/{x}", x) for x in range(max(0, n - 2), n + 4)),
    )


@site([f"/read?board={word(n % 15)}&topic={n}" for n in range(300)])
def hidden_topics_under_paged_boards(path):
    if "topic" in query(path):
        return NOINDEX + page(prose(path))
    board = next((n for n in range(15) if word(n) in path), None)
    if board is None:
        return page("Foro", *((f"/board/{word(n)}", word(n)) for n in range(15)))
    p = int(query(path).get("p", 0))
    topics = range(board + p * 60, 60 + p * 60, 15)
    links = [(f"/read?board={word(board)}&topic={n}", word(-n)) for n in topics]
    return page("", *links, *[(f"/board/{word(board)}?p={p + 1}", "»")] * (p < 4))


# Pages that differ only in numbers and ids, and lists with many views.


def catalogue(name, pages, number, price):
    def answer(path):
        if path.startswith("/part/"):
            return page(f"<h1>Part {path[6:]}</h1><p>{price(path)}")
        n = int(query(path).get("page", 0))
        parts = [(f"/part/{number(n * 50 + x)}", "View") for x in range(50)]
        return page("Parts", *parts, *[(f"/?page={n + 1}", "Next")] * (n + 1 < pages))

    SITES[name] = answer, {f"/part/{number(n)}" for n in range(pages * 50)}, None


catalogue("parts", 30, lambda n: 9_000_000 + n, lambda x: f"£{int(digest(x)[:3], 16) / 100:.2f}")
catalogue("parts_at_one_price", 30, lambda n: 9_000_000 + n, lambda path: "£4.99")
chained("draws", 1260, "/draw/{}".format, lambda n: f"Winner: {numbers(n, 1, 90_000)[0] + 10_000}")
chained("draws_in_steps", 1260, "/draw/{}".format, lambda n: f"Winner: {10_000 + 7 * n}")
chained("tickets", 1260, "/t/{}".format, lambda n: f"Code {digest(n)[:10]}, seen {next(_requests)}")


@site([], most=1400)
def calendar_with_three_counters(path):
    n, now = int(query(path).get("tag", 0)), next(_requests)
    text = f"<h1>{day(n)}</h1><p>{now} Besucher, {now * 3} Seiten, {now * 7 % 9000 + 100} kB"
    return page(text, (f"/plan?tag={n + 1}", "»"))


@site([], most=1400)
def calendar_in_another_era(path):
    n = int(query(path).get("m", 0))
    return page(f"<h1>{word(n % 12)} {5786 + n // 12}</h1>", (f"/luach?m={n + 1}", "»"))


@site([], most=1400)
def empty_pager_that_counts_its_records(path):
    n = int(query(path).get("page", 1))
    return page(f"Results {n * 20 - 19} to {n * 20}", (f"/find?page={n + 1}", "Next"))


SNIPPETS = [digest(n)[:12] for n in range(50)]


@site([f"/{view}?id={x}" for x in SNIPPETS for view in ("", "raw", "print", "embed")])
def home_page_that_shows_the_latest_snippet(path):
    if path == "/archive":
        return "".join(f"<a href=/?id={x}>Open</a>" for x in SNIPPETS)
    snippet = query(path).get("id", SNIPPETS[-1])
    links = (f"<a href=/{view}?id={snippet}>{view}</a>" for view in ("", "raw", "print", "embed"))
    return f"{prose(snippet)}{''.join(links)}<a href=/archive>All</a>"


def sortable(name, parameter, records, most):
    """A column's link puts its key first, and keeps the two before it."""

    def answer(path):
        if path.startswith("/record"):
            return page(prose(path))
        chosen = query(path)
        keys, n = chosen.get(parameter, "a").split(","), int(chosen.get("page", 0))
        links = []
        for column in "abcdef":
            first = f"{column}:desc" if keys[0] == column else column
            order = [first, *(key for key in keys if key[0] != column)][:3]
            links.append((f"/?{parameter}={','.join(order)}", column))
        rows = sorted(range(records), key=lambda x: digest((keys[0], x)))[n * 10 : n * 10 + 10]
        links += [(f"/record/{x}", word(x)) for x in rows]
        more = (f"/?{urlencode(chosen | {'page': n + 1}, safe=':,')}", "»")
        return page("", *links, *[more] * (n * 10 + 10 < records))

    SITES[name] = answer, {f"/record/{n}" for n in range(records)}, most


sortable("sortable_table", "sort", 10, most=100)
sortable("sortable_table_in_other_words", "jarjestys", 10, most=100)
sortable("sortable_pages", "sort", 300, most=450)


@site([f"/hit/{n}" for n in range(40)])
def hits_whose_only_way_on_is_sorted(path):
    if path.startswith("/hit"):
        return page(prose(path))
    n = int(query(path).get("page", 0))
    hits = [(f"/hit/{n}", word(n))]
    return page("", *hits, *[(f"/?sort=date&page={n + 1}", "»")] * (n < 39))


@site([f"/ware/{n}" for n in range(30)], most=45)
def filter_that_adds_its_pair_again(path):
    if path.startswith("/ware"):
        return page(prose(path))
    base = f"{path}&" if "?" in path else "/?"
    links = [(f"{base}facet={x}", x) for x in ("rot", "blau", "neu")]
    return page(f"{len(path)} Treffer", *links, *((f"/ware/{n}", word(n)) for n in range(30)))


def escaping_pager(name, first):
    def answer(path):
        if path.startswith("/post"):
            return page(prose(path))
        chosen = query(path) or {"size": 10}
        n = int(chosen.get("page", 0))
        links = [(f"/post/{x}", word(x)) for x in range(n * 3, n * 3 + 3)]
        for step in {max(n - 1, 0), min(n + 1, 11)}:
            pairs = {"page": step} | chosen | {"page": step} if first else chosen | {"page": step}
            links.append(("/?" + urlencode(pairs).replace("&", "&amp;amp;"), "»"))
        return page("", *links)

    SITES[name] = answer, {f"/post/{n}" for n in range(36 if first else 3)}, 150


escaping_pager("pager_that_escapes_twice", first=True)
escaping_pager("pager_that_escapes_its_own_number", first=False)


@site([f"/?order={word(n)}&family={word(-x)}" for n in range(30) for x in range(1, 4)])
def beetles_by_order_and_family(path):
    chosen = query(path)
    if not chosen:
        return page("Insects", *((f"/?order={word(n)}", word(n)) for n in range(30)))
    families = [(f"{path}&family={word(-x)}", "On") for x in range(1, 4) if len(chosen) == 1]
    return page(prose(path), *families)
