"""Debian's DokuWiki, with a start page, a sidebar, and the handbook in namespaces."""

import gzip
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from . import handbook
from .app import ADMIN, MEMBER, PASSWORD, EditableApp, Snapshot
from .handbook import Article, Structure
from .processes import folder_and_port, installed, php, php_server, run

SETTINGS = """<?php
$conf['title'] = '{title}';
$conf['lang'] = '{language}';
$conf['savedir'] = '{data}';
$conf['useacl'] = 1;
$conf['superuser'] = '@admin';
$conf['useheading'] = 1;
$conf['subscribers'] = 1;
$conf['recent_days'] = 36500;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
"""
PLUGINS = "<?php $plugins['extension'] = $plugins['popularity'] = 0;  // They call home.\n"
# An edit lock goes when its holder next reads the page, so each request keeps a record of them.
LOCK_RECORDER = """<?php
register_shutdown_function(function () {
    $data = dirname(__DIR__, 2) . '/data';
    foreach (array_filter(glob("$data/locks/*.lock"), 'is_file') as $lock) {
        touch("$data/locks_taken/" . basename($lock));
    }
});
"""
DATA_FOLDERS = "attic cache index locks locks_taken log media media_attic media_meta meta pages tmp"
# What a crawl must not change. The rest of `meta` and `cache` is rebuilt when a page is read.
WATCHED = ["site/conf/*", "data/pages/**/*", "data/attic/**/*", "data/media/**/*"]
WATCHED += ["data/locks_taken/*", "data/meta/**/*.mlist", "data/cache/**/*.draft"]


@contextmanager
def serve(language: str = "en") -> Iterator[EditableApp]:
    source = installed("/usr/share/dokuwiki", "dokuwiki")
    if not (source / "inc/lang" / language / "lang.php").exists():
        raise SystemExit(f"DokuWiki has no language {language!r}.")
    book = handbook.articles(handbook.KINDS - {"formula", "callout"})  # Those need plugins.
    with folder_and_port("dokuwiki") as (folder, port):
        origin, site, data = f"http://127.0.0.1:{port}", folder / "site", folder / "data"
        shutil.copytree(source, site)
        configure(site, data, language)
        write_pages(data, book)
        run(php(site / "bin/indexer.php", "--quiet"))
        content = {f"{origin}/doku.php?id={page_id(article)}": article for article in book}

        def replace_text(url: str, old: str, new: str) -> None:
            page, dwpage = page_id(content[url]), site / "bin/dwpage.php"
            text = (data / f"pages/{page.replace(':', '/')}.txt").read_text("utf-8")
            (edited := folder / "edited.txt").write_text(text.replace(old, new), "utf-8")
            run(php(dwpage, "--force", "--user", ADMIN, "commit", "-m", "Reword", edited, page))

        def snapshot() -> Snapshot:
            files = [path for glob in WATCHED for path in folder.glob(glob) if path.is_file()]
            return {
                str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest()
                for path in files
            }

        with php_server(folder, port):
            yield EditableApp(
                origin=origin,
                folder=folder,
                articles=[f"{origin}/doku.php?id=start", *content],
                content=content,
                login=f"{origin}/doku.php?id=start&do=login",
                login_fields={"u": ADMIN, "p": PASSWORD},
                member_fields={"u": MEMBER, "p": PASSWORD},
                snapshot=snapshot,
                replace_text=replace_text,
            )


def configure(site: Path, data: Path, language: str) -> None:
    # Debian's own preload.php, which this replaces, points to /etc.
    (site / "inc/preload.php").write_text(LOCK_RECORDER)
    local_files = shutil.ignore_patterns("*.auth.php", "*local.php")
    conf = Path(shutil.copytree("/etc/dokuwiki", site / "conf", ignore=local_files))
    settings = SETTINGS.format(title=handbook.SITE_TITLE, language=language, data=data)
    (conf / "local.php").write_text(settings)
    (conf / "plugins.local.php").write_text(PLUGINS)
    (conf / "acl.auth.php").write_text("* @ALL 1\n* @user 8\n")  # All may read, and users write.
    hashed = run(php("-r", f"echo password_hash('{PASSWORD}', PASSWORD_BCRYPT);"))
    users = [(ADMIN, "The Warden", "admin,user"), (MEMBER, "A Tenant", "user")]
    users += [(login, name, "user") for login, name in handbook.AUTHORS.items()]
    lines = [f"{user}:{hashed}:{name}:{user}@example.invalid:{of}\n" for user, name, of in users]
    (conf / "users.auth.php").write_text("".join(lines))
    for name in DATA_FOLDERS.split():
        (data / name).mkdir(parents=True)


def write_pages(data: Path, book: list[Article]) -> None:
    """Write the pages with past dates. DokuWiki marks a page `noindex` for its first days."""
    handbook.write_images(book, data / "media")
    for image in list(data.glob("media/*")):
        image.rename(image.with_name(image.name.lower()))
    start = f"====== {handbook.SITE_TITLE} ======\n\nThis handbook is kept by our tenants.\n"
    sidebar = "  * [[:start]]\n"
    for topic in sorted({article.topic for article in book}):
        links = [f"  * [[:{page_id(article)}]]\n" for article in book if article.topic == topic]
        start += f"\n===== {topic} =====\n\n{''.join(links)}"
        sidebar += links[0]
    for page, text in (("start", start), ("sidebar", sidebar)):
        save_revision(data, page, text, book[0].author, book[0].published)
    for article in book:
        for date, revision in article.revisions():
            save_revision(data, page_id(article), markup(revision), article.author, date)


def save_revision(data: Path, page: str, text: str, author: str, date: datetime) -> None:
    name, time = page.replace(":", "/"), int(date.timestamp())
    current, changes = data / f"pages/{name}.txt", data / f"meta/{name}.changes"
    attic = data / f"attic/{name}.{time}.txt.gz"
    for path in (current, changes, attic):
        path.parent.mkdir(exist_ok=True)
    kind, summary = ("E", "Add a section") if current.exists() else ("C", "Begin")
    for log in (changes, data / "meta/_dokuwiki.changes"):
        with log.open("a") as file:
            file.write(f"{time}\t127.0.0.1\t{kind}\t{page}\t{author}\t{summary}\t\t\n")
    current.write_text(text, "utf-8")
    attic.write_bytes(gzip.compress(text.encode()))
    os.utime(current, (time, time))


def page_id(article: Article) -> str:
    name = article.slug.replace("-", "_").replace("ö", "oe")  # As DokuWiki cleans an id.
    return f"{article.topic.lower()}:{name}"


def markup(article: Article) -> str:
    blocks = [f"====== {article.title} ======", article.lead]
    for section in article.sections:
        notes = "".join(f"(({s.text}))" for s in section.structures if s.kind == "footnote")
        blocks += [f"===== {section.heading} =====", section.text + notes]
        blocks += [structure_markup(s) for s in section.structures if s.kind != "footnote"]
    return "\n\n".join(blocks) + "\n"


def structure_markup(structure: Structure) -> str:
    match structure.kind:
        case "list":
            return "\n".join(f"  * {item}" for item in structure.items)
        case "steps":
            return "\n".join(f"  - {item}" for item in structure.items)
        case "table":
            head, *body = structure.rows
            return "\n".join([f"^ {' ^ '.join(head)} ^", *(f"| {' | '.join(r)} |" for r in body)])
        case "figure":  # The caption becomes the image's `title` and `alt`.
            return "{{ :" + f"{structure.image_name.lower()}?400 |{structure.text}" + "}}"
        case "code":
            return f"<code python>\n{structure.text}\n</code>"
        case "quotation":
            return f"> {structure.text}"
    raise ValueError(f"DokuWiki has no {structure.kind}")
