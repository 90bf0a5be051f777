"""Run benchmarks, print each figure beside its bound, and exit 1 on a miss."""

import argparse
import compileall
import sys
from importlib import import_module

import webcrawler

from .measure import Figure

NAMES = ["core", "pacing", "faults", "scale", "sites", "markdown", "report", "coordinator", "speed"]
NAMES += ["listing", "directory", "extraction", "mirror", "verdicts", "harmless", "traps"]
NAMES += ["structures", "documents", "bylines", "structured", "search", "scripted"]
NAMES += ["changes", "repositories", "rendering", "releases", "details", "scrapes"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", help=f"{', '.join(NAMES)}, or all (default: core)")
names = parser.parse_args().names or ["core"]
if unknown := set(names) - {*NAMES, "all"}:
    parser.error(f"no such benchmark: {', '.join(unknown)}")

compileall.compile_dir(webcrawler.__path__[0], quiet=1)  # As installing it would.
figures: list[Figure] = []
for name in NAMES if "all" in names else names:
    print(f"{name}:", flush=True)
    for figure in import_module(f"benchmarks.{name}").figures():
        print(f"  {figure}", flush=True)
        figures.append(figure)
if not figures:
    sys.exit("Nothing was measured: SITES names no site of these benchmarks.")
sys.exit(0 if all(figure.holds for figure in figures) else 1)
