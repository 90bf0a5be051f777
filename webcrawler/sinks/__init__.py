"""A sink for each file format. Each is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .base import Destination, FileSink


class Format(NamedTuple):
    sink: str  # A `FileSink` in this package.
    label: str | None = None  # For `--help`.


# By the ending of a file that is given to `-o`.
FORMATS = {
    "txt": Format("rows:Rows"),
    "jsonl": Format("rows:Rows"),
    "csv": Format("rows:Rows"),
    "parquet": Format("rows:Rows"),
    "xml": Format("sitemap:Sitemap", "sitemap"),
    "graphml": Format("graphml:Graph"),
    "html": Format("report:Report", "report"),
    "warc.gz": Format("warc:Archive"),
}
# By the option that names the file.
BY_OPTION = {
    "markdown_dir": Format("corpus.markdown_dir:MarkdownDir"),
    "chunks": Format("corpus.chunks:Chunks"),
    "llms_txt": Format("corpus.llms_txt:LlmsTxt"),
    "warc": FORMATS["warc.gz"],
    "audit": Format("report.tables:AuditTable"),
    "redirect_report": Format("report.tables:RedirectTable"),
    "items": Format("rows:Items"),
    "skipped": Format("rows:Skips"),
}


def sink_for(destination: "Destination") -> "FileSink":
    format = BY_OPTION.get(destination.option) or FORMATS[destination.format]
    sink: FileSink = resolve_name(f"{__name__}.{format.sink}")(destination)
    return sink
