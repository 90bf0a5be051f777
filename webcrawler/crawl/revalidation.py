"""Asking whether a page has changed since the last crawl, and taking a 304 for an answer."""

from pathlib import Path

from ..config.plan import Plan
from ..model.page import Headers, Kind, Page
from ..model.task import Task
from ..model.urls import origin_of, referrer_for
from ..store.memory import Store

# These describe a body, which a 304 lacks (RFC 9111, section 3.2).
_OF_THE_BODY = ("content-length", "content-type", "content-encoding", "transfer-encoding")


def headers_for(task: Task, plan: Plan, store: Store) -> dict[str, str]:
    headers = (_can_do_without_body(task, plan, store) and store.validators(task)) or {}
    if task.referrer and not plan.served:
        headers["Referer"] = referrer_for(task.url, task.referrer)
    elif task.kind is Kind.PROBE or (task.kind is Kind.PAGE and task.depth):
        # Some pages refuse a visitor from nowhere. The parent is known only at the cursor.
        headers["Referer"] = f"{origin_of(task.url)}/"
    return headers


def confirmed(stored: Page, answer: Page) -> Page:
    """Return the stored page, with the headers of the 304 that says it is unchanged."""
    fresh = {name: value for name, value in answer.headers.items() if name not in _OF_THE_BODY}
    facts, now = stored.facts, answer.facts
    facts.seconds = now.seconds
    if "link" in fresh and "canonical" not in facts.robots_tags:
        facts.canonical = now.canonical
    if "x-robots-tag" in fresh:
        facts.noindex = now.noindex or "noindex" in facts.robots_tags
        facts.nofollow = now.nofollow or "nofollow" in facts.robots_tags
    return stored.replace(headers=Headers({**stored.headers, **fresh}))


def _can_do_without_body(task: Task, plan: Plan, store: Store) -> bool:
    if task.request or plan.keeps_wire or plan.options.render or callable(plan.options.follow):
        return False
    earlier = store.earlier_page(task) if plan.options.auto_render else None
    if earlier and (earlier.facts.rendered or earlier.facts.shortfall):
        return False  # What scripts show can change while the HTML does not.
    if task.kind not in plan.saves:
        return True
    earlier = store.earlier_page(task)
    name = earlier.facts.file if earlier else None
    return bool(name and Path(plan.save_to, name).is_file())
