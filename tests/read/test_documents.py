import io
import shutil
import zipfile
from pathlib import Path

import pytest
from pypdf import PdfWriter
from pypdf.constants import UserAccessPermissions
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from tests.support import html, read_jsonl, reply
from webcrawler import check_site, crawl_site
from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.model.errors import CrawlError
from webcrawler.read import office, text
from webcrawler.read.document import Body
from webcrawler.read.markdown import read_markdown

PLAN = Plan([], Options()).extracting("markdown", "references", "places", "assets")
PDF, BYTES, TEXT = "application/pdf", "application/octet-stream", "text/plain"
SCAN = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def line(words, size=12, y=500):
    return f"BT /F {size} Tf 72 {y} Td ({words}) Tj ET "


def pdf(*pages, title=None, password=None):
    writer, name = PdfWriter(), NameObject
    font = DictionaryObject({name("/Subtype"): name("/Type1"), name("/Type"): name("/Font")})
    font[name("/BaseFont")] = name("/Helvetica")
    for drawing in pages:
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        page["/Resources"][name("/Font")] = DictionaryObject({name("/F"): font})
        content.set_data(drawing.encode())
        page.replace_contents(content)
    if title:
        writer.add_metadata({"/Title": title})
    if password:
        writer.encrypt(password, algorithm="RC4-128")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def docx(words):
    schemas = "http://schemas.openxmlformats.org"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        package.writestr(
            "_rels/.rels",
            f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="1" '
            f'Type="{schemas}/officeDocument/2006/relationships/officeDocument" '
            'Target="word/document.xml"/></Relationships>',
        )
        package.writestr(
            "word/document.xml",
            f'<document xmlns="{schemas}/wordprocessingml/2006/main">'
            f"<body><p><r><t>{words}</t></r></p></body></document>",
        )
    return file.getvalue()


def read(reader, data, plan=PLAN):
    data = data.encode() if isinstance(data, str) else data
    document = reader(Body("http://x.test/a/b.c", data), plan)
    return vars(document.facts) | {
        "title": document.title,
        "links": list(document.links),
        "error": document.problem,
    }


def site_of(serve, files, **others):
    routes = {path: reply(body, type=type) for path, (type, body) in files.items()}
    return serve({"/": html(*files, title="Home"), **routes, **others})


def test_documents_are_pages_of_the_corpus(serve, cli):
    guide = pdf(line("Squashes keep."), line("See http://x.test/no"), title="Seed guide")
    documents = {
        "/guide.pdf": (PDF, guide),
        "/get?id=1": (BYTES, pdf(line("Draft", 8, 700) + line("Rents", 30), title="a.indd")),
        "/untyped": (None, docx("No hoses")),
        "/RULES.DOCX": (BYTES, docx("No fires")),
        "/notes.txt": (TEXT, "Notes\n\n[no link](/from-text)"),
        "/page": ("text/markdown", "# Page\n\n[on](/from-markdown)"),
        "/llms.txt": (TEXT, "# Site\n\n- [on](/from-llms)"),
    }
    others = {f"/{name}": (TEXT, "words") for name in ("a.css", "a.js", "a.csv", "ads.txt")}
    others |= {"/_sources/a.rst.txt": (TEXT, "words"), "/llms-full.txt": (TEXT, "words")}
    others |= {"/api": (TEXT, '{"a": 1}'), "/a.bin": (BYTES, "words"), "/x": (TEXT, b"\0\1\2")}
    site = site_of(serve, documents | others | {"/cut.pdf": (PDF, guide[:300])})
    cli("crawl", site.url, "--chunks", "chunks.jsonl", "-o", "rows.jsonl", "-o", "map.xml")
    chunks = [(x["url"].removeprefix(site.url), x["title"]) for x in read_jsonl("chunks.jsonl")]
    assert list(dict.fromkeys(chunks))[1:] == [
        ("/guide.pdf#page=1", "Seed guide"),
        ("/guide.pdf#page=2", "Seed guide"),
        ("/get?id=1#page=1", "Rents"),
        ("/untyped", "No hoses"),
        ("/RULES.DOCX", "No fires"),
        ("/notes.txt", "Notes"),
        ("/page", "Page"),
        ("/llms.txt", "Site"),
    ]
    rows = {row["url"].removeprefix(site.url): row for row in read_jsonl("rows.jsonl")}
    assert [rows[path]["content_type"] for path in documents] == [x for x, _ in documents.values()]
    assert [path for path in rows if "from" in path] == ["/from-markdown", "/from-llms"]
    assert rows["/cut.pdf"]["error"].startswith("damaged")
    with open("map.xml") as sitemap:
        assert sitemap.read().count("<loc>") == 1


def test_no_documents_takes_them_out_of_an_earlier_corpus(serve, cli):
    site = site_of(serve, {f"/{n}.pdf": (PDF, pdf(line(f"Rule {n}"))) for n in range(4)})
    for more, pages in ([], 5), (["--no-documents"], 1):
        result = cli("crawl", site.url, "--chunks=c.jsonl", "--markdown-dir=md", "--prune", *more)
        assert (result.status, len(read_jsonl("c.jsonl"))) == (0, pages)
        assert len(list(Path("md").glob("*/*.md"))) == pages


def test_meta_comes_from_a_documents_properties():
    writer = PdfWriter(io.BytesIO(pdf(line("Rents"))))
    writer.add_metadata({"/Author": "Ann Lee", "/CreationDate": "D:20240305100000Z"})
    writer.write(as_pdf := io.BytesIO())
    with zipfile.ZipFile(as_docx := io.BytesIO(docx("Rents")), "a") as package:
        properties = "<creator>Ann Lee</creator><created>2024-03-05T10:00:00Z</created>"
        package.writestr("docProps/core.xml", f"<p xmlns='x'>{properties}<modified/></p>")
    for file in as_pdf, as_docx:
        found = read(office.read_office, file.getvalue(), PLAN.extracting("meta"))
        assert (found["author"], found["published"]) == ("Ann Lee", "2024-03-05T10:00:00+00:00")
        assert found.get("modified") is None


def test_a_plain_crawl_reads_only_markdown_for_its_links(serve):
    files = {"/a.pdf": (PDF, "never read"), "/a.md": (BYTES, "[b](b)"), "/a.txt": (TEXT, "Hi")}
    site = site_of(serve, files | {"/big.md": (TEXT, "x" * 5000)}, **{"/b": html()})
    pages = list(crawl_site(site.url, max_size=4000))
    assert site.local(pages)[-1] == "/b"
    assert [page.error for page in pages] == [None] * 6
    assert [(x.body, x.markdown, x.html) for x in pages[1:4]] == [
        (None, None, None),
        (b"[b](b)", None, None),
        (b"Hi", None, None),
    ]


def test_a_text_page_keeps_its_body_beside_its_markdown(serve):
    site = serve({"/_sources/a.txt": reply("Hi", type=TEXT)})
    [page] = crawl_site(f"{site.url}/_sources/a.txt", extras=["markdown"])
    assert (page.body, page.markdown, page.html) == (b"Hi", "Hi\n", None)


@pytest.mark.parametrize("order", [1, -1])
def test_of_a_page_and_its_twin_only_the_first_is_in_the_corpus(serve, order):
    words = "Squashes wander over the manure heap."
    files = {"/a/": ("text/html", f"<p>{words}"), "/a.md": ("text/markdown", words)}
    files = dict(list(files.items())[::order])
    namesakes = {"/b.html": ("text/html", f"<p>{words}"), "/b.md": (TEXT, "Leeks stand.")}
    site = site_of(serve, files | namesakes)
    pages = [page for page in crawl_site(site.url, extras=["markdown"]) if page.markdown]
    assert site.local(pages) == ["/", next(iter(files)), "/b.html", "/b.md"]


def test_check_reads_markdown_files_but_not_the_sources_of_pages(serve):
    files = {"/a.md": (TEXT, "[source](unbuilt.md)"), "/a.html": ("text/html", "<p>A")}
    files["/b.md"] = TEXT, "---\ntitle: B\n---\n[self](b.md#top-part)\n\n[dead](gone) ![](no.png)"
    site = site_of(serve, files)
    found = [(x.target, x.sources[0]["line"]) for x in check_site(site.url).broken]
    assert found == [(f"{site.url}/gone", 6), (f"{site.url}/no.png", 6)]


@pytest.mark.parametrize(
    ("source", "links", "markdown"),
    [
        ('[a *b*](c "t")', ["c"], "[a *b*](http://x.test/a/c)"),
        ("[a][r]\n\n[r]: c", ["c"], "[a](http://x.test/a/c)"),
        ("> - [a\n>   b](c#d)", ["c"], "> - [a\n>   b](http://x.test/a/c#d)"),
        ("[![a](i)](c)", ["c"], "[![a](http://x.test/a/i)](http://x.test/a/c)"),
        ("[a](javascript:b)", [], "a"),
        ("`[a](b)`\n\n    [a](b)\n\n~~~\n[a](b)\n~~~", [], None),
        ("a[^1]\n\n[^1]: Ibid.", [], None),
        ('<a href="c">a</a> (http://x.test/a/d). <http://x.test/a/e>', ["c", "d", "e"], None),
        ("---\n\nNo front matter: $a_1 \\\\ b$\n\n---", [], None),
    ],
)
def test_markdown_is_kept_as_written_but_for_its_links(source, links, markdown):
    found = read(read_markdown, source)
    assert found["links"] == [f"http://x.test/a/{link}" for link in links]
    assert found["markdown"] == f"{markdown or source}\n"


def test_plain_links_leave_their_text():
    plan = Plan([], Options(plain_links=True)).extracting("markdown")
    assert read(read_markdown, "a | [b](c)", plan)["markdown"] == "a | b\n"


@pytest.mark.parametrize(
    ("source", "markdown"),
    [
        ("Rules\r\n=====\r\nNo <b>\r\n# one", "# Rules\n\nNo \\<b>\n\\# one"),
        ("Bed    Crop\nNorth  Kale", "```\nBed    Crop\nNorth  Kale\n```"),
        ("    indented snake_case", "indented snake_case"),
        ("[1] is a note", "[1] is a note"),
        ("Grüße".encode("utf-16"), "Grüße"),
        ("これは日本語の文章です。".encode("shift_jis"), "これは日本語の文章です。"),
    ],
)
def test_plain_text_stays_text(source, markdown):
    assert read(text.read_text, source)["markdown"] == f"{markdown}\n"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: pdf(SCAN), "scanned"),
        (lambda: pdf(SCAN + " " + line("Scanned at the desk")), "scanned"),
        (lambda: pdf(line("Secret"), password="x"), "encrypted"),
        (lambda: docx("Cut")[:200], "damaged"),
        (lambda: b"", "damaged"),
        (lambda: pdf(*[line("Page")] * 3), "too large"),
        (lambda: docx("word " * 30), "too large"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(make, reason, monkeypatch):
    monkeypatch.setattr(office, "MAX_PDF_PAGES", 2)
    monkeypatch.setattr(text, "MAX_CHARACTERS", 100)
    with pytest.raises(CrawlError, match=f"^{reason}"):
        read(office.read_office, make())


def test_a_running_footer_is_kept_once_and_headings_that_differ_by_a_number_always():
    pages = (line(f"Chapter {n}", 24, 760) + line(f"Bed {n}.") + line("Acme", 9, 30) for n in "123")
    markdown = read(office.read_office, pdf(*pages))["markdown"]
    assert [markdown.count(text) for text in ("Chapter", "Bed", "Acme")] == [3, 3, 1]


def test_a_damaged_page_costs_only_itself(serve, cli):
    whole = pdf(line("First"), line("Second"), line("Third"))
    files = {"/a.pdf": (PDF, whole.replace(b"4 0 R 6 0 R", b"4 0 R 0 0 R"))}
    status, out, err = cli("read", site_of(serve, files).url + "/a.pdf")
    assert (status, out, "1 of its pages are damaged" in err) == (0, "First\n\nThird\n", True)


def test_a_blank_page_says_nothing():
    assert read(office.read_office, pdf("", line("Rents")))["markdown"] == "Rents\n"


@pytest.mark.parametrize("algorithm", ["AES-128", "AES-256"])
def test_a_pdf_that_only_forbids_copying_has_its_title_and_author(algorithm):
    writer = PdfWriter(io.BytesIO(pdf(line("Rents"))))
    writer.add_metadata({"/Title": "Plots", "/Author": "Ann Lee"})
    writer.encrypt("", "owner", permissions_flag=UserAccessPermissions.PRINT, algorithm=algorithm)
    writer.write(file := io.BytesIO())
    found = read(office.read_office, file.getvalue(), PLAN.extracting("meta"))
    assert (found["title"], found["author"], found["markdown"]) == ("Plots", "Ann Lee", "Rents\n")


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_right_to_left_text_that_chromium_printed_is_in_reading_order():
    playwright = pytest.importorskip("playwright.sync_api", reason="the extra render is missing")
    lines = [
        "زراعة الأشجار في الحديقة",
        "زرعنا 25 شجرة في عام 2019 (في الربيع)، ولا نستخدم برنامج Garden Planner للتخطيط.",
        "העץ זקוק למים, ואינו גדל בצל, גם אם 15% מהיום יש שמש.",
        "در سال ۱۳۹۹ درخت کاشتیم.",
    ]
    english = f"<p>{'A tree needs water and light. ' * 9}In Arabic it is شجرة."
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content(
            f"<div dir=rtl style='break-after: page'><h1>{lines[0]}</h1><p>{lines[1]}<p>{lines[2]}"
            f"<p>{lines[3]}</div><h1>Trees</h1>{english}"
        )
        found = read(office.read_office, page.pdf())
    assert list(filter(None, found["markdown"].split("\n")))[:5] == [*lines, "# Trees"]
    assert found["title"] == lines[0]
