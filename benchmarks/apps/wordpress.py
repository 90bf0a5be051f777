"""Debian's WordPress on MariaDB, with the handbook as 25 posts and 3 pages."""

import getpass
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from . import handbook
from .app import ADMIN, MEMBER, PASSWORD, EditableApp, Snapshot
from .handbook import Article, Structure
from .processes import folder_and_port, installed, php, php_server, program, run, server

SCRIPTS = Path(__file__).with_name("wordpress_php")
PAGES = ["About Millbrook", "Site rules", "Finding us"]  # They make up the menu.


@contextmanager
def serve(language: str = "en", theme: str = "twentytwentythree") -> Iterator[EditableApp]:
    source = installed("/usr/share/wordpress", "wordpress")
    installed(source / "wp-content/themes" / theme, f"wordpress-theme-{theme}")
    mariadbd = program("mariadbd", "Debian's mariadb-server-core")
    locale = find_locale(source / "wp-content/languages", language)
    book = handbook.articles(handbook.KINDS - {"formula"})
    with folder_and_port("wordpress") as (folder, port):
        origin, site = f"http://127.0.0.1:{port}", folder / "site"
        shutil.copytree(source, site, ignore=shutil.ignore_patterns(".htaccess", "languages"))
        (site / "wp-content/languages").mkdir()
        for translation in source.glob(f"wp-content/languages/*{locale}.mo"):
            shutil.copy(translation, site / "wp-content/languages")
        shutil.copy(SCRIPTS / "wp-config.php", site)
        (folder / "settings.json").write_text(json.dumps({"origin": origin, "theme": theme}))
        handbook.write_images(book, site / "wp-content/uploads")

        def script(name: str, **request: Any) -> str:
            return run(php(SCRIPTS / name), json.dumps(request), cwd=site)

        def replace_text(url: str, old: str, new: str) -> None:
            script("edit.php", url=url, old=escape(old, False), new=escape(new, False))

        (folder / "database/wordpress").mkdir(parents=True)  # A folder is an empty database.
        database = [mariadbd, "--no-defaults", "--skip-networking", "--skip-grant-tables"]
        database += [f"--datadir={folder}/database", f"--socket={folder}/database.sock"]
        database += [f"--user={getpass.getuser()}", "--innodb-log-file-size=8M"]
        database += ["--innodb-flush-log-at-trx-commit=0"]
        with (
            server(database, folder, folder / "database.sock"),
            php_server(folder, port, SCRIPTS / "router.php"),
        ):
            printed = script(
                "install.php",
                title=handbook.SITE_TITLE,
                admin=ADMIN,
                member=MEMBER,
                password=PASSWORD,
                locale=locale,
                authors=handbook.AUTHORS,
                posts=[post(article, origin) for article in book],
            )
            urls: list[str] = json.loads(printed)

            def snapshot() -> Snapshot:
                return dict(json.loads(script("snapshot.php")))

            app = EditableApp(
                origin=origin,
                folder=folder,
                articles=urls,
                content=dict(zip(urls, book, strict=True)),
                login=f"{origin}/wp-login.php",
                login_fields={"log": ADMIN, "pwd": PASSWORD},
                member_fields={"log": MEMBER, "pwd": PASSWORD},
                snapshot=snapshot,
                replace_text=replace_text,
            )
            # The first login makes the dashboard's draft, and the first views store theme options.
            app.visit_as_admin(app.home, urls[0])
            yield app


def find_locale(translations: Path, language: str) -> str:
    if language in ("en", "en_US"):
        return "en_US"
    installed(translations, "wordpress-l10n")
    for pattern in (language, f"{language}_{language.upper()}", f"{language}_*"):
        if found := sorted(translations.glob(f"{pattern}.mo")):
            return found[0].stem
    raise SystemExit(f"Debian's wordpress-l10n has no language {language!r}.")


def post(article: Article, origin: str) -> dict[str, Any]:
    """Return the arguments of `wp_insert_post`, with names where it takes ids."""
    return {
        "post_type": "page" if article.title in PAGES else "post",
        "post_title": article.title,
        "post_name": quote(article.slug),
        "post_date": f"{article.published:%Y-%m-%d %H:%M:%S}",
        "post_content": markup(article, origin),
        "tags_input": article.tags,
        "author": article.author,
        "category": article.topic,
    }


def block(name: str, html: str, **attributes: Any) -> str:
    settings = f"{json.dumps(attributes)} " if attributes else ""
    return f"<!-- wp:{name} {settings}-->\n{html}\n<!-- /wp:{name} -->\n\n"


def paragraph(html: str) -> str:
    return block("paragraph", f"<p>{html}</p>")


def list_items(items: list[str]) -> str:
    return "".join(block("list-item", f"<li>{item}</li>") for item in items)


def markup(article: Article, origin: str) -> str:
    blocks = [paragraph(escape(article.lead, False))]
    notes: list[str] = []
    for section in article.sections:
        text, after = escape(section.text, False), []
        for structure in section.structures:
            if structure.kind == "footnote":  # This version has no block for them.
                number = len(notes) + 1
                text += f'<sup><a href="#note-{number}">{number}</a></sup>'
                notes.append(f'<span id="note-{number}">{escape(structure.text)}</span>')
            else:
                after.append(structure_block(structure, origin))
        blocks += [block("heading", f"<h2>{escape(section.heading)}</h2>"), paragraph(text), *after]
    if notes:
        blocks.append(block("list", f"<ol>{list_items(notes)}</ol>", ordered=True))
    return "".join(blocks)


def structure_block(structure: Structure, origin: str) -> str:
    text = escape(structure.text, False)
    items = list_items([escape(item) for item in structure.items])
    match structure.kind:
        case "list":
            return block("list", f"<ul>{items}</ul>")
        case "steps":
            return block("list", f"<ol>{items}</ol>", ordered=True)
        case "table":
            head, *body = structure.rows
            rows = "".join(table_row("td", row) for row in body)
            table = f"<table><thead>{table_row('th', head)}</thead><tbody>{rows}</tbody></table>"
            return block("table", f'<figure class="wp-block-table">{table}</figure>')
        case "figure":
            image = f'<img src="{origin}/wp-content/uploads/{structure.image_name}" alt=""/>'
            caption = f'<figcaption class="wp-element-caption">{text}</figcaption>'
            figure = f'<figure class="wp-block-image size-full">{image}{caption}</figure>'
            return block("image", figure, sizeSlug="full")
        case "code":
            return block("code", f'<pre class="wp-block-code"><code>{text}</code></pre>')
        case "quotation":
            quotation = f'<blockquote class="wp-block-quote">{paragraph(text)}</blockquote>'
            return block("quote", quotation)
        case "callout":
            classes = "wp-block-group has-luminous-vivid-amber-background-color has-background"
            inner = block("heading", "<h4>Note</h4>", level=4) + paragraph(text)
            group = f'<div class="{classes}">{inner}</div>'
            return block("group", group, backgroundColor="luminous-vivid-amber")
    raise ValueError(f"WordPress has no {structure.kind}")


def table_row(tag: str, cells: tuple[str, ...]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
