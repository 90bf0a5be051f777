"""An earlier run's findings, against which a check tells what is new and what has been fixed."""

import json
import os
from collections.abc import Callable
from dataclasses import replace

from ..config.textfile import read_text
from ..model.errors import OptionError
from ..model.results import Finding

_IS_BROKEN = {"broken": True, "unverified": False}  # Any other verdict is an error.


class Baseline:
    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.is_given = path is not None
        self._sources: dict[tuple[str, str], set[str]] = {}  # These two by kind and target.
        self._findings: dict[tuple[str, str], Finding] = {}
        lines = [] if path is None else read_text("baseline", os.fspath(path)).splitlines()
        for number, line in enumerate(lines, 1):
            try:
                if line.strip() and _IS_BROKEN[(finding := json.loads(line))["verdict"]]:
                    sources = {source["url"] for source in finding.get("sources", ())}
                    key = finding["kind"], finding["target"]
                    status, error = finding.get("status"), finding.get("error")
                    self._sources[key] = sources
                    self._findings[key] = Finding(
                        key[1], key[0], "broken", status, error, finding.get("sources", [])
                    )
            except (ValueError, KeyError, TypeError):
                problem = f"{path}, line {number}: not a finding from `check -o FILE.jsonl`"
                raise OptionError("baseline", problem) from None

    def lacks(self, finding: Finding) -> bool:
        return (finding.kind, finding.target) not in self._sources

    def spread(self, broken: list[Finding]) -> list[Finding]:
        """Return the known findings that further pages now refer to, with those pages alone."""
        found = []
        for finding in broken:
            known = self._sources.get((finding.kind, finding.target))
            if known and (added := [s for s in finding.sources if s["url"] not in known]):
                found.append(replace(finding, sources=added))
        return found

    def unchecked(
        self, settled: set[str], remaining: set[str], is_unseen: Callable[[str], bool]
    ) -> list[Finding]:
        """Return the known findings whose target or pages this run did not see. The next may."""
        return [
            self._findings[kind, target]
            for (kind, target), sources in self._sources.items()
            if target not in settled and (_is_in(target, remaining) or any(map(is_unseen, sources)))
        ]

    def fixed(
        self, remaining: set[str], is_well: Callable[[str], bool], was_read: Callable[[str], bool]
    ) -> list[str]:
        """Return the targets that work now, or that all their pages have been seen to drop."""
        fixed = {
            target: None
            for (_, target), sources in self._sources.items()
            if is_well(target) or (sources and all(map(was_read, sources)))
        }
        return [target for target in fixed if not _is_in(target, remaining)]


def _is_in(target: str, targets: set[str]) -> bool:
    """An anchor can't be judged while its page can't be read."""
    return target in targets or target.partition("#")[0] in targets
