"""Debian's MediaWiki on SQLite, with a main page and eight articles of the handbook."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from html import escape
from pathlib import Path
from urllib.parse import quote

from . import handbook
from .app import ADMIN, MEMBER, PASSWORD, App, sqlite_snapshot
from .handbook import Article, Structure
from .processes import folder_and_port, installed, php, php_server, program, run

SETTINGS = """
$wgUploadDirectory = __DIR__ . '/site/images';
$wgEnableUploads = true;
$wgUseImageMagick = false;  // Browsers scale the pictures.
$wgEnableEmail = $wgPingback = $wgUseInstantCommons = false;
// Any other mode would send each formula to Wikimedia's servers.
$wgMathValidModes = ['source'];
$wgDefaultUserOptions['math'] = 'source';
$wgMathDisableTexFilter = 'always';

$wgMainCacheType = $wgMessageCacheType = $wgParserCacheType = CACHE_ACCEL;
$wgSessionCacheType = CACHE_DB;
$wgCacheDirectory = __DIR__ . '/cache';
$wgLocalisationCacheConf['store'] = 'array';
$wgEnableSidebarCache = true;
$wgJobRunRate = 0;
"""
NOTE_TEMPLATE = """<div class="note" role="note" style="border: 1px solid; padding: 0.5em">
'''Note'''

{{{1}}}
</div>"""
# Caches, and the times at which they and their users were last touched.
IGNORED = ["objectcache", "l10n_cache", "module_deps", "job", "user.user_touched"]
IGNORED += ["page.page_touched", "page.page_links_updated", "watchlist.wl_notificationtimestamp"]
IGNORED += ["sqlite_sequence"]

Revision = tuple[datetime, str, str]  # Its date, author and text.


@contextmanager
def serve(language: str = "en") -> Iterator[App]:
    source = installed("/usr/share/mediawiki", "mediawiki")
    program("pygmentize", "Debian's python3-pygments")
    for module, package in (("pdo_sqlite", "php-sqlite3"), ("apcu", "php-apcu")):
        if module not in run(php("-m")).split():
            raise SystemExit(f"PHP lacks {module}. It comes with Debian's {package}.")
    if not (source / f"languages/i18n/{language}.json").exists():
        raise SystemExit(f"MediaWiki has no language {language!r}.")
    book = handbook.articles()[:8]
    with folder_and_port("mediawiki") as (folder, port):
        origin, settings = f"http://127.0.0.1:{port}", folder / "LocalSettings.php"
        # The tree is large, and is never written to, so instances share it.
        (folder / "site/images").mkdir(parents=True)
        for entry in source.iterdir():
            if entry.name not in ("images", "LocalSettings.php"):
                (folder / "site" / entry.name).symlink_to(entry)

        def maintain(script: str, *arguments: str | Path, stdin: str = "") -> str:
            command = php(source / f"maintenance/{script}.php", *arguments)
            return run(command, stdin, env={**os.environ, "MW_CONFIG_FILE": str(settings)})

        install = [f"--confpath={folder}", f"--server={origin}", "--scriptpath=", "--skins=Vector"]
        install += ["--dbtype=sqlite", f"--dbpath={folder}/database", "--dbname=wiki"]
        install += ["--extensions=Cite,Math,SyntaxHighlight_GeSHi", f"--lang={language}"]
        maintain("install", *install, f"--pass={PASSWORD}", handbook.SITE_TITLE, ADMIN)
        settings.write_text(settings.read_text() + SETTINGS)
        database = folder / "database/wiki.sqlite"
        main_page = sqlite_snapshot(database)["page 1"]["page_title"]  # It depends on the language.

        handbook.write_images(book, folder / "figures")
        maintain("importImages", f"--user={ADMIN}", folder / "figures")
        maintain("importDump", "--username-prefix=", stdin=dump(book))
        contents = "".join(f"* [[{article.title}]]\n" for article in book)
        welcome = f"This handbook is kept by our tenants.\n\n{contents}"
        maintain("edit", f"--user={ADMIN}", main_page, stdin=welcome)
        maintain("createAndPromote", MEMBER, PASSWORD)
        maintain("runJobs")

        def url(title: str) -> str:
            return f"{origin}/index.php/{quote(title.replace(' ', '_'), safe=':')}"

        content = {url(article.title): article for article in book}
        with php_server(folder, port, MW_CONFIG_FILE=str(settings)):
            app = App(
                origin=origin,
                folder=folder,
                articles=[url(main_page), *content],
                content=content,
                login=f"{origin}/index.php?title=Special:UserLogin",
                login_fields={"wpName": ADMIN, "wpPassword": PASSWORD},
                member_fields={"wpName": MEMBER, "wpPassword": PASSWORD},
                snapshot=lambda: sqlite_snapshot(database, IGNORED),
            )
            app.visit_as_admin(*app.articles)  # Fills the caches.
            yield app


def dump(book: list[Article]) -> str:
    """Return the pages in MediaWiki's export format, which alone can give them past dates."""
    first = book[0].published, book[0].author
    pages: dict[str, list[Revision]] = {"Template:Note": [(*first, NOTE_TEMPLATE)]}
    for article in book:
        pages[f"Category:{article.topic}"] = [(*first, f"Advice filed under {article.topic}.")]
        history = article.revisions()
        pages[article.title] = [(date, old.author, markup(old)) for date, old in history]
    xml = '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">'
    for title, revisions in pages.items():
        xml += f"<page><title>{escape(title)}</title>"
        for date, author, text in revisions:
            xml += f"<revision><timestamp>{date:%Y-%m-%dT%H:%M:%SZ}</timestamp>"
            xml += f"<contributor><username>{author.title()}</username></contributor>"
            xml += f"<text>{escape(text)}</text></revision>"
        xml += "</page>"
    return f"{xml}</mediawiki>"


def markup(article: Article) -> str:
    blocks = [article.lead]
    for section in article.sections:
        notes = "".join(f"<ref>{s.text}</ref>" for s in section.structures if s.kind == "footnote")
        blocks += [f"== {section.heading} ==", section.text + notes]
        blocks += [structure_markup(s) for s in section.structures if s.kind != "footnote"]
    if any(structure.kind == "footnote" for structure in article.structures):
        blocks.append("<references />")
    return "\n\n".join([*blocks, f"[[Category:{article.topic}]]"])


def structure_markup(structure: Structure) -> str:
    match structure.kind:
        case "list":
            return "\n".join(f"* {item}" for item in structure.items)
        case "steps":
            return "\n".join(f"# {item}" for item in structure.items)
        case "table":
            head, *body = structure.rows
            rows = [f"|-\n| {' || '.join(row)}" for row in body]
            return "\n".join(['{| class="wikitable"', f"! {' !! '.join(head)}", *rows, "|}"])
        case "figure":
            return f"[[File:{structure.image_name}|thumb|{structure.text}]]"
        case "code":
            return f'<syntaxhighlight lang="python">\n{structure.text}\n</syntaxhighlight>'
        case "quotation":
            return f"<blockquote>{structure.text}</blockquote>"
        case "formula":
            return f'<math display="block">{structure.text}</math>'
        case "callout":
            return "{{Note|" + structure.text + "}}"
    raise ValueError(f"MediaWiki has no {structure.kind}")
