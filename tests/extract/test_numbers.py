"""`:number` gives the first number, or null, and the summary tells of any doubt."""

import pytest

from webcrawler import crawl_site
from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.extract.selected import extract_fields
from webcrawler.read.document import Body
from webcrawler.read.html import HtmlDocument

# fmt: off
NUMBERS = {
    "$1,299.00": 1299, "1.299,00 €": 1299, "1\u202f299,95 €": 1299.95, "CHF 1’299.50": 1299.5,
    "₹1,29,999": 129999, "￥１，２９９": 1299, "١٬٢٩٩٫٥٠": 1299.5, "Rs. 450": 450, "12€99": 12.99,
    "0.125 kg": 0.125, "0,125": 0.125, ".125": 0.125, "4.5 out of 5": 4.5, "15% off": 15,
    "-8.5": -8.5, "−$5": -5, "Kettle - $5": 5, "10-20": 10, "SKU-12": 12, "1.299,- €": 1299,
    "m² 40": 40, "Sold out": None, "Call toll-free": None, "": None, "9" * 400: None,
    "Rs.450": 450, "1 299 Kč": 1299, "Rp 1.500.000": 1500000, "1,234.567": 1234.567,
    "1234.567": 1234.567, "1 234,567": 1234.567, "-R$ 5,00": -5, "€ -5,00": -5, "-> 5": 5,
    "–3 °C": -3, "\u200f-\u200e5 ₪": -5, "$.75": 0.75, "1.5e-3": 0.0015, "Fr. 12.–": 12,
    "It costs 5. Or 6.": 5, "24, 95": 24, "EUR-5.25": -5.25, "-KWD 5.25": -5.25,
    "118, 99 TL": 118.99, "$ 8. 94": 8.94, "35€ 99": 35.99,
    # Another number follows.
    "20 € 15 €": 20, "€ 20 € 15": 20,
    "19,99 € 10 Stück": 19.99, "19 € 10 Stück": 19, "9,99 € 20% off": 9.99,
    "4.5 120 reviews": 4.5, "12<br>34": 12, "12<br>345": 12, "30.00 24.95": 30, "2024 120": 2024,
    "<b>5</b> <i>120 reviews</i>": 5, "<s>30</s><b>24</b>": 30, "<i>30.00</i><b>24.95</b>": 30,
    "<i>20€</i><b>15€</b>": 20, "<i>€20</i><b>€15</b>": 20, "<a>24</a>, <a>95</a>": 24,
    "$19.99 2 for $30": 19.99, "1,299 450": 1299, "7<div>.5 kg</div>": 7,
    # Markup inside the number.
    "24 <sup>95</sup>": 24.95, "1 299<sup>00</sup>": 1299, "$7.25<sup>1</sup>": 7.25,
    "$7<sup>1</sup>": 7, "24<sup>€95</sup>": 24.95, "24,<sup>95</sup> €": 24.95, "24⁹⁵": 24.95,
    "1.299<sup>,95</sup>": 1299.95, "<sup>$</sup>24<small>95</small>": 24.95,
    "24 <small>10 left</small>": 24, "<small>24</small>": 24, "m<sup>2</sup> 40": 40,
    "<b>24<i>.</i></b><b>95</b>": 24.95, "<b>24,</b>\n <b>95</b>": 24.95, "24€<b>,95</b>": 24.95,
    "<b>24</b>\n <b>,95</b>": 24.95, "1<i>&nbsp;</i>299": 1299, "<b>-</b>$<b>5</b>": -5,
    "24<!-- -->.<!-- -->95": 24.95,
}
# fmt: on


def read(page, selector="main"):
    """Return the number, and whether it is in doubt."""
    plan = Plan(["http://x.test/"], Options(fields={"n:number": selector}))
    document = HtmlDocument(Body(plan.seeds[0], page.encode(), charset="utf-8"), plan)
    extract_fields(document)
    return document.fields["n"], bool(document.facts.unclear_numbers)


@pytest.mark.parametrize(("text", "number"), NUMBERS.items(), ids=lambda x: ascii(x)[:20])
def test_a_number_is_read_as_its_language_writes_it(text, number):
    assert read(f"<main>{text}</main>")[0] == number


# fmt: off
CERTAIN = {
    "KWD-5.250": -5.25, "Gs.-12": -12, "-kr. 12,50": -12.5, "-S/ 12.50": -12.5, "-%15": -15,
    "\u20115": -5, "\u2212 5,00 €": -5, "-,99 €": 0.99, "Fr. -.50": 0.5, "-.50": -0.5,
    "$5 120": 5120,
    # Ordinary hyphens and brackets.
    "GPL-3.0": 3, "COUNTRY-5": 5, "Python-3.11": 3.11, "12.50-15.00": 12.5, "¥1,000-": 1000,
    "Kettle - $5": 5, "-> 5": 5, "(120)": 120, "(4.5)": 4.5, "Large ($5.00)": 5, "(+$5.00)": 5,
}
IN_DOUBT = {
    "-R 5,25": -5.25, "WST-5.25": -5.25, "€ 12,50-": -12.5, "($5.00)": 5, "- $5.00": 5,
    "-Age 5": 5, "▲1,200": 1200, "5 120 reviews": 5120, "1万2000円": None, "1 1/2 cups": None,
    "9007199254740993": 2**53, "GEL-1090": -1090,
}
# fmt: on


@pytest.mark.parametrize(("text", "number"), (CERTAIN | IN_DOUBT).items(), ids=ascii)
def test_no_sign_or_digit_is_lost_in_silence(text, number):
    assert read(f"<html lang=en><main>{text}</main>") == (number, text in IN_DOUBT)


@pytest.mark.parametrize("text", ["12.03.2024", "v1.2.3", "1,2,3", "1½", "<b>24</b><b>95</b>"])
def test_what_is_no_one_number_is_null_and_in_doubt(text):
    assert read(f"<main>{text}</main>") == (None, True)


@pytest.mark.parametrize(
    ("language", "text", "beside", "number", "is_in_doubt"),
    [
        ("en", "4.125", "4.5", 4.125, False),
        ("en-GB", "4,125", "", 4125, False),
        ("de", "4.125", "", 4125, False),
        ("de", "4,125 kg", "", 4.125, False),
        ("de-CH", "4.125", "", 4.125, False),
        ("es-MX", "4,125", "", 4125, False),
        ("es-ES", "4,125", "", 4.125, False),
        ("", "4.125", "4.5", 4.125, False),
        ("", "4.125", "4,5", 4125, False),
        ("", "4.125", "", 4125, True),
        ("de", "1.234 Stimmen", "4.5", 1234, True),
        # Prices go by the page's other prices, since a template's language is often left as it was.
        ("en", "1.299 €", "19,99 € 4.5", 1299, False),
        ("de", "1,799 €", "19,99 €", 1.799, False),
        ("fr", "$1,299", "$5.00", 1299, False),
        ("en", "$1,299", "", 1299, False),
        ("de", "1.299 €", "4.5", 1299, False),
        ("en", "$3.459", "", 3.459, True),
        ("", "1.299 €", "4.5", 1299, True),
        ("es", "$1,299", "", 1299, True),
        ("", "KWD-5.250", "", -5.25, True),
        ("fr", "5,250 TND", "", 5.25, False),
        ("en", "Rp 15.000", "4.5", 15000, False),
    ],
)
def test_three_digits_go_by_what_the_page_says(language, text, beside, number, is_in_doubt):
    page = f"<html lang='{language}'><main>{text}</main><p>{beside}"
    assert read(page) == (number, is_in_doubt)


@pytest.mark.parametrize(
    ("selector", "number"),
    [("meta@content", 19.99), ("//meta/@content", 19.99), ("b@data-x", 19.99), ("b@title", 19990)],
)
def test_a_value_for_programs_has_a_decimal_point(selector, number):
    page = "<html lang=de><meta itemprop=price content=19.990><b data-x=19.990 title=19.990>"
    assert read(page, selector) == (number, False)


def test_the_summary_names_a_number_in_doubt_also_from_a_state(serve, tmp_path):
    site = serve({"/": "<b>4.125</b><i>4</i>"})
    for _ in range(2):
        crawl = crawl_site(site.url, fields=["a:number=b", "b:number=i"], state=tmp_path / "db")
        list(crawl)
        (note,) = (note for note in crawl.summary.notes if "field" in note)
        assert "'a'" in note
        assert f"{site.url}/, '4.125' became 4125" in note
