"""Logging in through a site's own form."""

import re
from collections.abc import Mapping

from ..config.options import Options
from ..model.errors import CrawlError, LoginError
from ..model.task import MAX_REDIRECTS, REDIRECT_STATUSES
from ..model.urls import WEB_SCHEMES, host_of, origin_of
from ..net.client import Client
from ..net.cookies import Cookies
from ..net.exchange import Exchange, Intake
from ..read.dom import Dom
from ..read.encoding import choose_encoding, decode, parse_content_type
from ..read.forms import Form, forms_of
from .heads import attempt_from

_REFUSAL = re.compile(r"\b(invalid|incorrect|wrong|failed|denied|try again)\b", re.IGNORECASE)
# Words in a form's markup, not its text. Programmers use them whatever the site's language.
_SIGN_IN = re.compile(r"(log|sign)[-_]?(in|on)|session|authenticat", re.IGNORECASE)
_SIGN_UP = re.compile(r"sign[-_]?up|regist|join|(create|new)[-_]?(account|user)", re.IGNORECASE)


def log_in(client: Client, cookies: Cookies, options: Options, hosts: set[str]) -> None:
    """Leave the session in `cookies`, or raise `LoginError`. The fields go only to `hosts`.

    No message holds a value, or a URL that the form led to, since that could hold one too.
    """
    assert options.login is not None
    values, visitor = options.login_fields, _Visitor(client, cookies, options.max_size)
    try:
        url, html = visitor.open(options.login)
        form = _sign_in_form(forms_of(html, url, visitor.encoding, values), values)
        action = form.action
        if not action.startswith(WEB_SCHEMES) or host_of(action) not in hosts:
            raise CrawlError("the form would send the fields to another host")
        if options.login.startswith("https:") and not action.startswith("https:"):
            raise CrawlError("the form would send the fields without TLS")
        target, content_type, body = form.request()
        headers = {"Referer": url, "Origin": origin_of(url)}
        if content_type:
            headers["Content-Type"] = content_type
        end, html = visitor.open(target, headers, body)
        if _was_refused(form, html, end, has_moved=not end.startswith(action.partition("?")[0])):
            raise CrawlError("the site did not accept the fields; check the user name and password")
    except CrawlError as error:
        raise LoginError(f"the login at {options.login} failed: {error}") from None


def _sign_in_form(forms: list[Form], values: Mapping[str, str]) -> Form:
    """Choose among the forms that have the user's fields. Refuse rather than risk signing up."""
    if not forms:
        raise CrawlError("the page has no form. If a script draws it, use --cookies instead")
    forms = sorted(forms, key=lambda form: not form.has_password)
    fitting = [form for form in forms if values.keys() <= dict(form.entries).keys()]
    if not fitting:
        wanted, found = ", ".join(values), ", ".join(forms[0].names)
        raise CrawlError(f"no form has the fields {wanted}; the first has {found}")
    fitting = [form for form in fitting if form.has_password == fitting[0].has_password]
    best = min(fitting, key=_sign_up_score)
    score = _sign_up_score(best)
    rivals = {(f.action, *f.entries) for f in fitting if _sign_up_score(f) == score}
    if len(rivals) > 1 and score >= 0:
        raise CrawlError("can't tell which of the page's forms signs in. Use --cookies instead")
    # The user may have named the sign-up form's fields, where the sign-in form has others.
    has_shorter = any(f.has_password and len(f.names) < len(best.names) for f in forms)
    is_doubtful = _markup_score(best) > 0 or (has_shorter and _markup_score(best) == 0)
    needed = [
        f.name for f in best.unfilled if f.name and f.is_empty and (f.is_needed or is_doubtful)
    ]
    if needed:
        raise CrawlError(
            f"the form also asks for {', '.join(needed)}, so it may be for signing up. "
            "If it signs in, give those fields too"
        )
    return best


def _sign_up_score(form: Form) -> int:
    """Higher for a form that is more likely to sign up, above all because it asks for more."""
    weights = [1 + field.is_empty + field.is_needed for field in form.unfilled]
    has_remember_me = any(f.type == "checkbox" and not f.is_needed for f in form.unfilled)
    return sum(weights) - has_remember_me + 2 * _markup_score(form)


def _markup_score(form: Form) -> int:
    for_sign_up = ("new-password" in form.autocomplete) + bool(_SIGN_UP.search(form.markup))
    for_sign_in = ("current-password" in form.autocomplete) + bool(_SIGN_IN.search(form.markup))
    return for_sign_up - for_sign_in


def _was_refused(form: Form, html: str, url: str, has_moved: bool) -> bool:
    """Whether the site shows the form again, or a short message that sounds like a refusal."""
    if any(other.names == form.names for other in forms_of(html, url, "utf-8", {})):
        return True
    text = Dom(html).text
    return not has_moved and len(text) < 2000 and bool(_REFUSAL.search(text))


class _Visitor:
    """Follows redirects and keeps cookies, as a browser does."""

    def __init__(self, client: Client, cookies: Cookies, max_size: int) -> None:
        self._client = client
        self._cookies = cookies
        self._intake = Intake(max_size)
        self.encoding = "utf-8"  # Of the last page.

    def open(
        self, url: str, headers: dict[str, str] | None = None, data: bytes | None = None
    ) -> tuple[str, str]:
        """Return where the request ends, and the page there."""
        for _ in range(MAX_REDIRECTS):
            method = "GET" if data is None else "POST"
            exchange = Exchange(url, headers or {}, self._choose_intake, method=method, data=data)
            exchange = self._client.send(exchange, self._cookies)
            self._cookies.accept(url, exchange.each("set-cookie"))
            page = attempt_from(exchange, url).page
            if page.error or page.skip:
                raise CrawlError(page.error or page.skip)
            if page.redirect is None:
                charset = parse_content_type(page.headers.get("content-type", ""))[1]
                # An ASCII page that declares no encoding is taken for UTF-8, as XML would be.
                self.encoding = choose_encoding(exchange.body, charset, exchange.body.isascii())
                return url, decode(exchange.body, self.encoding)
            if exchange.status not in (307, 308) or origin_of(page.redirect) != origin_of(url):
                headers, data = None, None
            url = page.redirect
        raise CrawlError("too many redirects")

    def _choose_intake(self, exchange: Exchange) -> Intake | None:
        return None if exchange.status in REDIRECT_STATUSES else self._intake
