"""Serve an application on loopback until interrupted."""

import argparse
import inspect
import shlex
import signal
from contextlib import suppress
from importlib import import_module

NAMES = ["wordpress", "dokuwiki", "mediawiki", "datasette", "gitea", "oscar", "redmine"]
NAMES += ["roundup", "sphinx", "mkdocs", "docusaurus", "docsify", "vue", "react"]

parser = argparse.ArgumentParser(prog="python -m benchmarks.apps", description=__doc__)
parser.add_argument("name", choices=NAMES)
parser.add_argument("--language", help="of the interface, such as de or ja")
parser.add_argument("--theme", help="of WordPress or Sphinx, such as twentytwentyone")
options = {name: value for name, value in vars(parser.parse_args()).items() if value}
name = options.pop("name")
serve = import_module(f"benchmarks.apps.{name}").serve
if unknown := options.keys() - inspect.signature(serve).parameters.keys():
    parser.error(f"{name} has no --{min(unknown)}")

for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(ending, signal.default_int_handler)  # So that the servers are ended too.
with suppress(KeyboardInterrupt), serve(**options) as app:
    print(f"{app.home} has {len(app.articles)} real pages. Its files are in {app.folder}.")
    if app.member_fields:
        print(f"As a member: {shlex.join(app.member_arguments)}")
    admin = shlex.join(app.login_arguments)
    print(f"As administrator: {admin}" if admin else "It has no login.", flush=True)
    signal.pause()
