"""A new extractor, reader or sink is one module, and one line in a table."""

import shutil
import subprocess
from pathlib import Path

import webcrawler
from tests.support import COMMAND, read_jsonl, reply

PARTS = {
    "extract": (
        "def extract(document):\n    document.facts.tables = len([*document.dom.tags('table')])",
        "EXTRACTORS = {",
        '"tables": Extractor("new:extract", {"tables": int}),',
    ),
    "read": (
        "from .document import Document\n"
        "def read(body, plan):\n    return Document(body.data.decode().upper())",
        "READERS = (",
        'Reader("new:read", "text/x-new"),',
    ),
    "sinks": (
        "from .base import FileSink\n"
        "class Titles(FileSink):\n"
        "    titles = ()\n"
        "    def add(self, page):\n        self.titles += (page.title,)\n"
        "    def commit(self):\n        self.path.write_text(' '.join(self.titles))",
        "FORMATS = {",
        '"titles": Format("new:Titles"),',
    ),
}


def test_each_new_part_is_one_file_and_one_line(serve, tmp_path):
    package = Path(shutil.copytree(Path(webcrawler.__file__).parent, tmp_path / "webcrawler"))
    for folder, (module, table, line) in PARTS.items():
        (package / folder / "new.py").write_text(module)
        index = package / folder / "__init__.py"
        index.write_text(index.read_text().replace(table, table + line))
    home = "<title>Home</title><table></table><a href=/new>New</a>"
    site = serve({"/": home, "/new": reply("new", type="text/x-new")})

    def run(*arguments):
        subprocess.run([*COMMAND, *arguments], cwd=tmp_path, check=True, capture_output=True)

    run("crawl", site.url, "--extra=tables", "--state=db", "-ocrawled.titles")
    run("export", "db", "-orows.jsonl", "-oexported.titles")
    assert [row["tables"] for row in read_jsonl(tmp_path / "rows.jsonl")] == [1, None]
    assert {path.read_text() for path in tmp_path.glob("*.titles")} == {"Home NEW"}
