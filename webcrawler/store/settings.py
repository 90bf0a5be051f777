"""What a state file remembers of its options, and which of them may change."""

import re
from collections.abc import Iterable
from copy import copy
from typing import Any

from ..config.checks import FieldRule
from ..config.declaring import Resume
from ..config.options import OPTIONS, Options
from ..config.plan import Plan, Resources
from ..model.errors import StateRefusedError
from ..model.request import url_of
from ..model.served import StaticSite
from ..model.urls import clean, origin_of

Settings = dict[str, Any]

_KEPT = {name: option.resume for name, option in OPTIONS.items() if option.resume != Resume.FREELY}
_MAY_DIFFER = {"extras", "indexable", "passes_nofollow", "written_seeds"}
_RESOURCES = {
    None: "pages only",
    "assets": "a check",
    "external": "a check with external links",
    "archive": "a WARC archive",
    "mirror": "a mirror",
    "mirror with external": "a mirror with external assets",
}


def settings_of(plan: Plan) -> Settings:
    """Return, as JSON values, all that decides which rows there are and what is in them."""
    return {
        **_of_options(plan.options),
        "seeds": plan.seed_urls,
        "seed_requests": [key for key in plan.seed_requests if key != url_of(key)],
        "written_seeds": plan.written_seeds,
        "directory": plan.served and plan.served.directory,
        "markdown": plan.options.wants_markdown,
        "indexable": plan.options.indexable,
        "resources": plan.resources and plan.resources.name,
        "passes_nofollow": plan.passes_nofollow,
        "extras": list(plan.options.extras),
    }


def plan_of(settings: Settings, options: Options) -> Plan:
    """Return as much of a stored crawl's plan as writing its outputs takes."""
    types = settings.get("field_types", {})
    rules = settings["fields"].items()
    fields = tuple(FieldRule.read(name, rule, types.get(name, "")) for name, rule in rules)
    options = copy(options)
    options.fields, options.extras = fields, (*settings["extras"], *options.extras)
    options.dedupe, options.sitemaps = settings["dedupe"], settings["sitemaps"]
    options.item, options.auto_render = settings.get("item"), settings.get("auto_render", False)
    seeds, name, directory = settings["seeds"], settings["resources"], settings["directory"]
    return Plan(
        seeds,
        options,
        resources=name and Resources(name, off_site_links=name == "external"),
        served=directory and StaticSite(directory, origin=origin_of(seeds[0])),
        written_seeds=settings.get("written_seeds", {}),
    )


def _of_options(options: Options) -> Settings:
    settings = {name: _as_json(getattr(options, name)) for name in _KEPT if name != "fields"}
    return settings | {
        "fields": {rule.name: rule.spelt_out() for rule in options.fields},
        "field_types": {rule.name: rule.type for rule in options.fields if rule.type},
    }


def _as_json(value: object) -> object:
    if isinstance(value, tuple):
        return sorted(x.pattern if isinstance(x, re.Pattern) else x for x in value)
    return "a function" if callable(value) else value


def compare(path: str, old: Settings, new: Settings, starts_anew: bool, was_stopped: bool) -> bool:
    """Refuse settings that would make it another crawl. Return whether they only leave more out."""
    differences = []
    is_narrowed = False
    if old:  # Options newer than the file count as their defaults. Any `follow_traps` is allowed.
        # A field that was named `og:url` before there were types is now written `og:url:url`.
        types = {x: type for x, type in new["field_types"].items() if x.endswith(f":{type}")}
        assumed = {"follow_traps": new["follow_traps"], "field_types": types}
        old = _of_options(Options()) | assumed | old
    if was_stopped and "seeds" in old:
        seeds = [clean(seed, new["ignore_params"], keeps_route=True) for seed in old["seeds"]]
        old = old | {"seeds": list(dict.fromkeys(seeds))}
    for name in new.keys() & old.keys() - _MAY_DIFFER:
        was, now = old[name], new[name]
        if was == now or (name == "drop" and sorted(was) == now):
            continue
        if _KEPT.get(name) is Resume.MORE and was_stopped and set(was) < set(now):
            is_narrowed = True
        elif _KEPT.get(name) is Resume.HIGHER:
            if starts_anew or now is None or (was is not None and now > was):
                continue
            differences.append(f"{name} can only be raised (it was {was or 'unlimited'})")
        elif name == "resources":
            # Stored pages know their assets, so a check can follow a crawl. Bodies are gone.
            is_wider = (was, now) in ((None, "assets"), (None, "external"))
            if not starts_anew and not is_wider:
                differences.append(f"it holds {_RESOURCES[was]}, not {_RESOURCES[now]}")
        else:
            differences.append(f"{name} was {_shown(was)} and is now {_shown(now)}")
    if old and (lacking := extras_lacking(old, new["extras"])):
        differences.append(f"it was crawled without --extra {lacking}")
    if differences:
        raise StateRefusedError(
            f"{path} belongs to another crawl: {'; '.join(sorted(differences))}. "
            "Use the same options, or a new state file"
        )
    return is_narrowed


def extras_lacking(settings: Settings, extras: Iterable[str]) -> str:
    """Name those that a stored crawl can't give. These cost too much to be kept unasked."""
    return " and ".join(sorted({"meta", "structured"} & {*extras} - {*settings.get("extras", ())}))


def _shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 200 else f"{text[:120]} ... {text[-70:]}"
