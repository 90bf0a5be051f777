"""Filling in and encoding a form, by "Form submission" in the HTML standard."""

import hashlib
import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from typing import Any, NamedTuple
from urllib.parse import urlencode

import turbohtml
import webencodings
from turbohtml import Element

from ..model.page import Page
from ..model.request import Request
from ..model.urls import WEB_SCHEMES, origin_of, referrer_for
from .dom import Dom
from .encoding import choose_encoding, parse_content_type
from .markup import selector
from .resolver import Resolver

_SUBMIT = "input:is([type=submit i], [type=image i]), button:not([type=button i], [type=reset i])"
_FIELD = (
    "select, textarea, input:not([type=hidden i], [type=submit i], [type=image i], "
    "[type=button i], [type=reset i])"
)

Entry = tuple[str, str | None]  # A name and a value. None stands for a file input with no file.


class Field(NamedTuple):
    name: str
    type: str
    is_empty: bool  # It is for typing into or is required, and it has no value.
    is_needed: bool  # It is required, or a password.


class Form(NamedTuple):
    """A form that has been filled in, and whose submit button has been chosen."""

    action: str  # Not an http(s) URL if the form leads to none.
    method: str
    enctype: str
    encoding: str
    entries: list[Entry]
    names: list[str]  # Of the fields that a person would fill in.
    unfilled: list[Field]  # The visible fields for which the user gave no value.
    has_password: bool
    autocomplete: list[str]  # The tokens of all its fields.
    markup: str  # The end of its action, and the ids, names and classes of it and its button.

    def request(self) -> tuple[str, str | None, bytes | None]:
        """Return the URL to request, and for a POST the Content-Type and the body."""
        codec = webencodings.lookup(self.encoding).codec_info

        def encode(text: str) -> bytes:
            return bytes(codec.encode(re.sub(r"\r\n?|\n", "\r\n", text), "xmlcharrefreplace")[0])

        pairs = [(encode(name), encode(value or "")) for name, value in self.entries]
        query = urlencode(pairs, safe="*").replace("~", "%7E")
        if self.method != "post":
            return f"{self.action.partition('?')[0]}?{query}", None, None
        if self.enctype == "text/plain":
            return self.action, self.enctype, b"".join(b"%s=%s\r\n" % pair for pair in pairs)
        if self.enctype != "multipart/form-data":
            return self.action, "application/x-www-form-urlencoded", query.encode()
        # The same fields give the same body, and so the same request.
        boundary, body = hashlib.sha256(query.encode()).hexdigest()[:32], b""
        for (name, data), (_, value) in zip(pairs, self.entries, strict=True):
            body += f"--{boundary}\r\nContent-Disposition: form-data; ".encode()
            body += b'name="%s"' % name.replace(b"\r\n", b"%0D%0A").replace(b'"', b"%22")
            if value is None:
                body += b'; filename=""\r\nContent-Type: application/octet-stream'
            body += b"\r\n\r\n%s\r\n" % data
        body += f"--{boundary}--\r\n".encode()
        return self.action, f"{self.enctype}; boundary={boundary}", body


def forms_of(html: str, url: str, encoding: str, values: Mapping[str, str]) -> list[Form]:
    """Return a page's forms, each filled in with those of `values` for which it has a field."""
    dom = Dom(html, has_lines=True)
    resolver = Resolver(dom, url, encoding)
    return [
        _fill_in(form, controls, _default_button(controls, values), values, url, resolver, encoding)
        for form, controls in _controls_by_form(dom).items()
    ]


def request_of_form(
    page: Page, css: str, fields: Mapping[str, Any], button_css: str | None, context: Any
) -> Request:
    """This is `Page.form_request`. A value may be a list, or None to leave its field out."""
    if page.html is None:
        raise ValueError(f"{page.url} has no HTML to find a form in")
    dom = Dom(page.html, has_lines=True)
    forms = _controls_by_form(dom)
    owners = (x.closest("form") for x in _matches(dom, css))
    if (element := next((x for x in owners if x in forms), None)) is None:
        raise ValueError(f"no form matches {css!r} on {page.url}, which has {len(forms)}")
    controls, button = forms[element], None
    if button_css is not None:
        buttons = (x for x in _matches(dom, button_css) if x in controls and x.matches(_SUBMIT))
        if (button := next(buttons, None)) is None:
            raise ValueError(f"no submit button of the form matches {button_css!r} on {page.url}")
    charset = parse_content_type(page.headers.get("content-type", ""))[1]
    source = page.body or page.html.encode(errors="replace")
    encoding = choose_encoding(source, charset, source.isascii())
    resolver = Resolver(dom, page.url, encoding)
    values = dict(fields)
    for box in (x for x in controls if _type(x) == "checkbox"):
        if isinstance(is_ticked := fields.get(_name(box)), bool):
            box.checked = is_ticked  # A hidden field of the same name, for "off", is still sent.
            values.pop(_name(box), None)
    form = _fill_in(element, controls, button, {}, page.url, resolver, encoding)
    if not form.action.startswith(WEB_SCHEMES):
        raise ValueError(f"the form {css!r} on {page.url} is not sent to an http(s) URL")
    form = form._replace(entries=_with_values(form.entries, values))
    url, content_type, body = form.request()
    names = {_name(control) for control in controls if _type(control) == "password"}
    passwords = [value for name, value in form.entries if value and name in names]
    if passwords and body is None:
        raise ValueError(f"the form {css!r} on {page.url} would put a password into its URL")
    headers = {"Referer": referrer_for(url, page.url), "Content-Type": content_type}
    headers["Origin"] = None if body is None else origin_of(page.url)
    request = Request(url, data=body, headers=headers, context=context)
    request.passwords += passwords
    request.has_password = bool(request.passwords)
    return request


def _matches(dom: Dom, css: str) -> list[Element]:
    try:
        return list(dom.select(css))
    except ValueError as error:
        raise ValueError(f"{css!r} is no CSS selector: {error}") from None


def _with_values(entries: list[Entry], fields: Mapping[str, Any]) -> list[Entry]:
    """A value takes its field's place. One for which the form has no entry comes last."""
    new: dict[str, list[Entry]] = {}
    for name, value in fields.items():
        values = value if isinstance(value, list | tuple) else [value]
        if any(isinstance(x, Iterable) and not isinstance(x, str | bytes) for x in values):
            raise ValueError(f"the field {name!r} takes text, a number or a list of them")
        texts = (x.decode() if isinstance(x, bytes) else str(x) for x in values if x is not None)
        new[name] = [(name, text) for text in texts]
    merged = [x for e in entries for x in (new.pop(e[0], []) if e[0] in fields else [e])]
    return merged + [entry for rest in new.values() for entry in rest]


def _default_button(controls: list[Element], values: Mapping[str, str]) -> Element | None:
    """Enter presses the first submit button. The user can choose another by its name and value."""
    buttons = [control for control in controls if control.matches(_SUBMIT)]
    chosen = [b for b in buttons if values.get(_name(b)) == (b.attr("value") or "")]
    return next(iter(chosen + buttons), None)


def _controls_by_form(dom: Dom) -> dict[Element, list[Element]]:
    """A control need not be inside its form, as in `<table><form><tr><td><input>`.

    The parser gives it to the last form that began before it, unless a `</form>` came between.
    """
    forms: dict[Element, list[Element]] = {form: [] for form in dom.tags("form")}
    open_from: dict[tuple[int, int], Element | None] = {(0, 0): None}
    open_from |= {form.position: form for form in forms if form.position}
    for token in turbohtml.tokenize(dom.html):
        if token.type == turbohtml.TokenType.END_TAG and token.tag == "form":
            open_from[token.line, token.col] = None
    positions = sorted(open_from)
    by_id = {element.attr("id"): element for element in reversed(list(dom.select("[id]")))}
    for control in dom.select("input, button, select, textarea"):
        if (form_id := control.attr("form")) is not None:
            owner = by_id.get(form_id)
        else:
            owner = open_from[positions[bisect(positions, control.position or (0, 0)) - 1]]
            owner = control.closest("form") if owner is None else owner
        if owner in forms and control.namespace == turbohtml.Namespace.HTML:
            forms[owner].append(control)
    return forms


def _fill_in(
    form: Element,
    controls: list[Element],
    button: Element | None,
    values: Mapping[str, str],
    url: str,
    resolver: Resolver,
    page_encoding: str,
) -> Form:
    def setting(name: str) -> str:
        override = None if button is None else button.attr(f"form{name}")
        return (form.attr(name) or "") if override is None else override

    action = resolver.absolute(setting("action")) if setting("action").strip() else url
    method = setting("method").lower()
    labels = [*re.split(r"[\s,]+", form.attr("accept-charset") or ""), page_encoding]
    encoding = _output_encoding(next(x for x in labels if x.isascii() and webencodings.lookup(x)))
    fields = [control for control in controls if control.matches(_FIELD)]
    visible = [f for f in fields if not f.matches(":disabled") and not _is_invisible(f, form)]
    marked = [form] if button is None else [form, button]
    markup = [element.attr(name) or "" for element in marked for name in ("id", "name", "class")]
    return Form(
        "" if method == "dialog" else action,
        method,
        setting("enctype").lower(),
        encoding,
        list(_entries(controls, button, values, encoding)),
        [name for field in fields if (name := _name(field))],
        [_describe(field) for field in visible if _name(field) not in values],
        any(_type(field) == "password" for field in fields),
        " ".join(field.attr("autocomplete") or "" for field in fields).lower().split(),
        " ".join([setting("action").rstrip("/").rpartition("/")[2], *markup]),
    )


def _entries(
    controls: list[Element], button: Element | None, values: Mapping[str, str], encoding: str
) -> Iterator[Entry]:
    unsent = dict(values)
    checked_radios = {_name(c): c for c in controls if _type(c) == "radio" and c.checked}
    for control in controls:
        name, kind = _name(control), _type(control)
        if control == button and kind == "image":
            yield from ((f"{name}.{axis}" if name else axis, "0") for axis in "xy")
        elif not name or (control != button and control.matches(_SUBMIT)):
            continue
        elif name in values:
            yield from [(name, unsent.pop(name))] if name in unsent else []
        elif control == button:  # Even a disabled one, which a script would have enabled by now.
            yield name, control.attr("value") or ""
        elif control.matches(":disabled, datalist *") or (
            kind == "radio" and control != checked_radios.get(name)
        ):
            continue
        elif kind == "file":
            yield name, None
        elif kind == "hidden" and name.lower() == "_charset_":
            yield name, encoding
        else:
            yield from _own_entries(control)
        if name and (dirname := control.attr("dirname")) and not control.matches(":disabled"):
            yield dirname, "rtl" if control.matches(":dir(rtl)") else "ltr"


def _own_entries(control: Element) -> list[tuple[str, str]]:
    """The parser knows each type's rules, but applies them only to what is inside a form."""
    form = Element("form")
    form.append(copy(control))
    for option in form.select("option:not([value])"):  # The parser leaves inner spaces as they are.
        option.attrs["value"] = re.sub(r"[ \t\n\f\r]+", " ", option.text).strip(" ")
    return form.form_data()


def _describe(field: Element) -> Field:
    kind, is_required = _type(field), field.attr("required") is not None
    is_choice = kind in ("checkbox", "radio", "select")
    has_value = any(value for _, value in _own_entries(field))
    is_empty = not has_value and (is_required or not is_choice) and kind != "radio"
    return Field(_name(field), kind, is_empty, is_required or kind == "password")


def _is_invisible(field: Element, form: Element) -> bool:
    """Whether it is hidden apart from its form, which may itself be in a closed tab or dialog."""
    hidden = selector("hidden")
    return field.closest(hidden) not in (None, form.closest(hidden))


def _output_encoding(label: str) -> str:
    """Return the encoding's name as the standard spells it. No form is sent in UTF-16."""
    name = turbohtml.parse(b"", encoding=label).encoding or "UTF-8"
    return "UTF-8" if name.lower() in ("utf-16le", "utf-16be", "replacement") else name


def _name(control: Element) -> str:
    return control.attr("name") or ""


def _type(control: Element) -> str:
    return (control.attr("type") or "text").lower() if control.tag == "input" else control.tag
