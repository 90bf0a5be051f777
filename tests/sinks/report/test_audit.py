"""What the audit finds on sites that were really crawled."""

import json
import random

import pytest
from bs4 import BeautifulSoup

from tests.support import html, redirect, reply


@pytest.fixture
def audit(cli, tmp_path):
    """Returns the paths that each check lists, leaving out the checks that list none."""

    def run(site, *flags):
        status = cli("crawl", site.url, "-o", "report.html", *flags).status
        soup = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "lxml")
        pages, checks = (json.loads(soup.find(id=f"{n}-data").text) for n in ("page", "check"))

        def paths(item):
            if isinstance(item, int):
                return pages["url"][item]
            if isinstance(item, str):
                return item
            return [*map(paths, item[2])] if item[0] is None else paths(item[0])

        assert status == 0
        return {c["id"]: [*map(paths, c["found"])] for c in checks if c["found"] and not c["unmet"]}

    return run


def sentences(seed, count=30):
    chance = random.Random(seed)
    return [f"The shore holds {chance.random()} of what {seed} counts." for _ in range(count)]


def page(name, *links, head="", body="", h1=None, description=None, text=None):
    head += f"<meta name=description content='{name if description is None else description}'>"
    h1 = f"<h1>{name}</h1>" if h1 is None else h1
    markup = html(*links, title=name, body=h1 + body + " ".join(text or sentences(name)))
    return markup.replace("</head>", f"{head}</head>")


def with_home(routes):
    return {"/": page("Home", *routes), **routes}


def test_a_sound_site_has_no_finding(serve, audit):
    routes = {f"/{n}": page(f"Page {n}", body="<img src=i.png alt=''>") for n in range(12)}
    assert audit(serve(with_home(routes))) == {}


def test_wording(serve, audit):
    routes = {
        "/bare": page("Bare", h1="", description=""),
        "/a": page("A", h1="<h1>Same</h1>", description="Same"),
        "/b": page("B", h1="<h1>Same</h1><h1>More</h1>", description="Same", body="<img src=x>"),
    }
    assert audit(serve(with_home(routes))) == {
        "undescribed": ["/bare"],
        "no-h1": ["/bare"],
        "descriptions": [["/a", "/b"]],
        "h1s": [["/a", "/b"]],
        "several-h1": ["/b"],
        "alt": [["/b"]],
    }


def test_canonicals(serve, audit):
    targets = {"/a": "/gone", "/b": "/old", "/c": "/d", "/d": "/", "/e": "/e"}
    routes = {p: page(p, head=f"<link rel=canonical href={to}>") for p, to in targets.items()}
    found = audit(serve(with_home(routes | {"/old": redirect("/e"), "/gone": reply("", 404)})))
    faults = [found[f"canonical-{fault}"] for fault in ("dead", "redirected", "chained")]
    assert faults == [[["/a"]], [["/b"]], [["/c"]]]


def test_translations_must_name_each_other(serve, audit):
    names = {"/en": ["/fr"], "/fr": ["/en"], "/de": ["/en"]}
    link = "<link rel=alternate hreflang=en href={}>".format
    routes = {path: page(path, head="".join(map(link, to))) for path, to in names.items()}
    assert audit(serve(with_home(routes))) == {"hreflang": [["/de"]]}


def test_pages_that_name_each_other_by_hreflang_may_be_alike(serve, audit):
    def naming(*paths):
        return "".join(f"<link rel=alternate hreflang={x[1:3]} href={x}>" for x in paths)

    def pair(name, paths, named):
        return {x: page(name, head=naming(*named), text=sentences(x)) for x in paths}

    routes = pair("Pizza", ["/en/", "/fr/"], ["/en/", "/fr/"])
    routes |= dict.fromkeys(["/de/x", "/nl/x"], page("Taxi", head=naming("/de/x", "/nl/x")))
    assert audit(serve(with_home(routes))) == {}
    # A template may name each language's home page on every page.
    found = audit(serve(with_home(routes | pair("Menu", ["/en/a", "/en/b"], ["/en/", "/fr/"]))))
    assert found["titles"] == found["h1s"] == found["descriptions"] == [["/en/a", "/en/b"]]


def test_what_a_sitemap_should_not_list(serve, audit):
    hidden = page("Hidden", head="<meta name=robots content=noindex>")
    site = serve(with_home({"/hidden": hidden, "/old": redirect("/")}))
    urls = "".join(f"<url><loc>{site.url}/{p}</loc></url>" for p in ("", "hidden", "old", "gone"))
    site.routes["/sitemap.xml"] = reply(f"<urlset>{urls}</urlset>", type="application/xml")
    found = audit(site, "--sitemaps")
    faults = [found[f"sitemap-{fault}"] for fault in ("dead", "redirected", "noindex")]
    assert faults == [["/gone"], ["/old"], ["/hidden"]]


def test_a_soft_404_is_not_an_article_about_one(serve, audit):
    routes = {
        "/soft": page("Oops! Page not found | Shop", text=["Try the search."]),
        "/about": page("How to fix a 404 page not found"),
        "/long": page("Not found", text=sentences("long", 200)),
    }
    assert audit(serve(with_home(routes))) == {"soft-404": ["/soft"]}


def test_near_duplicates_share_more_than_a_template(serve, audit):
    footer = sentences("footer", 60)
    routes = {f"/{n}": page(f"P{n}", text=sentences(n) + footer) for n in range(12)}
    routes["/copy"] = page("Copy", text=[*sentences(3), "And one sentence is new here.", *footer])
    assert audit(serve(with_home(routes))) == {"near-copies": [["/3", "/copy"]]}


def test_http_resources_on_https_pages(serve, audit, authority):
    routes = {
        "/mixed": page("Mixed", body="<script src=http://127.0.0.1:1/a.js></script>"),
        "/link": page("Link", "http://127.0.0.1:1/"),
    }
    site = serve(with_home(routes), tls=authority.context)
    assert audit(site, "--ca-bundle", authority.bundle) == {"mixed": [["/mixed"]]}


def canonical(url):
    return f"<link rel=canonical href='{url}'>"


@pytest.mark.parametrize("path", ["/{}", "/?p={}"])
def test_pages_that_all_name_the_home_page_are_an_error_and_stay_in_the_audit(serve, audit, path):
    paths = list(map(path.format, range(4)))
    routes = {p: page(f"Post {p}", head=canonical("/"), description="Same") for p in paths}
    assert audit(serve(with_home(routes))) == {"canonical-shared": [paths], "descriptions": [paths]}


def test_views_of_one_page_may_all_name_it(serve, audit):
    views = [f"/shop?page={n}" for n in range(12)]
    routes = {p: page(f"Shop, page {n}", head=canonical("/shop")) for n, p in enumerate(views)}
    assert audit(serve(with_home({"/shop": page("Shop"), **routes}))) == {"canonicalised": [views]}


def test_a_canonical_that_google_ignores(serve, audit):
    routes = {"/a": page("A", "/", body=canonical("/"))}
    assert audit(serve(with_home(routes))) == {"canonical-ignored": [["/a"]]}


def test_a_site_that_is_noindex_throughout_and_one_with_many_hidden_views(serve, audit):
    routes = with_home({f"/?edit={n}": page(f"Edit {n}") for n in range(25)})
    hidden = {path: reply(text, X_Robots_Tag="noindex") for path, text in routes.items()}
    assert audit(serve(hidden)) == {"site-noindex": [list(routes)]}
    assert audit(serve(hidden | {"/": routes["/"]})) == {"noindex": [list(routes)[1:]]}


def test_links_to_redirects(serve, audit):
    routes = {
        "/a": page("A", "/b", "/admin", "/lost"),
        "/c": page("C", "/b/"),
        "/b": redirect("/b/", 301),
        "/b/": page("B"),
        "/admin": redirect("/login"),
        "/login": page("Login"),
        "/lost": redirect("/gone"),
    }
    site = serve({"/": page("Home", "/a", "/c"), **routes})
    for dedupe in ("standard", "loose"):
        found = audit(site, "--dedupe", dedupe)
        assert found == {"redirect-links": [["/a"]], "broken-link": [["/a"]]}


def test_a_canonical_that_redirects_off_the_web(serve, audit):
    routes = with_home({"/a": page("A", head="<link rel=canonical href=/mail>")})
    routes["/a"] += "<a href=/mail>Write to us</a>"
    found = audit(serve(routes | {"/mail": redirect("mailto:us@shore.test")}))
    assert found["canonical-redirected"] == [["/a"]]
