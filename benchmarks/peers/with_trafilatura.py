"""Read [html, url] from each line, and answer with [Markdown, CPU seconds]."""

import json
import sys
import time

from trafilatura import extract

for line in sys.stdin:
    html, url = json.loads(line)
    started = time.process_time()
    markdown = extract(html, url=url, output_format="markdown") or ""
    print(json.dumps([markdown, time.process_time() - started]), flush=True)
