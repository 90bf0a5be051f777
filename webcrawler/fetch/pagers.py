"""Telling the control that brings more of a list from one that may act.

Only a control that is known to show more is pressed unasked: by its label, or by the name that
its programmer gave it. A word that is missing here costs rows, which `--click` gets, and no harm.
"""

import re
from functools import cache
from typing import NamedTuple

from ..extract.selected import select_items
from ..model.actions import acts
from ..model.urls import route_of
from ..model.vocabulary import Words, has_term, words_of
from ..read.html import HtmlDocument

# A link to another page is none of these: the crawl follows it.
PRESSABLE = (
    "button, input[type=button i], [role=button], [onclick], a:not([href]), a[href=''],"
    "a[href^='#'], a[href^='javascript:' i]"
)
_MORE = """
more next older further mehr weitere weiter nächste ältere plus suivant suivante suivants suite
davantage más siguiente siguientes mais próxima próximo seguinte altri altre altro più ancora
successivo successiva avanti meer volgende mer fler flere mere nästa næste neste seuraava
więcej następna następny dalej další více ďalšie viac több továbbiak következő multe mult următoarea
fazla sonraki lainnya lagi banyak berikutnya selanjutnya tiếp ещё больше далее дальше следующая
вперёд ще більше далі наступна още περισσότερα επόμενη επόμενο المزيد التالي بیشتر بعدی עוד הבא
और अधिक अगला เพิ่มเติม ถัดไป もっと さらに 次 続き 更多 下一页 下一頁 下页 더 다음
"""
_MORE_OR_ADD = " lisää thêm "  # These count only beside a word for showing.
_SHOWING = """
load show view see display laden anzeigen zeigen ansehen charger afficher voir cargar mostrar ver
carregar carica mostra vedi laad toon tonen bekijk visa ladda vis indlæs näytä lataa pokaż załaduj
wczytaj zobacz načíst zobrazit načítať zobraziť betöltése mutass încarcă vezi arată göster yükle
muat tampilkan lihat xem tải показать загрузить смотреть показати завантажити покажи зареди φόρτωση
δείτε εμφάνιση عرض تحميل نمایش טען הצג देखें दिखाएं लोड โหลด ดู แสดง 見る 表示 読み込む 加载 載入 查看
显示 顯示 보기 불러오기
"""
_NEUTRAL = """
page results items products posts articles entries rows stories comments reviews jobs of to go the
seite ergebnisse artikel produkte beiträge einträge von de d résultats produits página resultados
productos produtos risultati prodotti resultaten sida side sivu strona mai daha sayfa lebih halaman
trang страница сторінка करें の へ を 件 ページ する 点击 内容 페이지
"""
_ACTING = """
add buy order cart basket checkout pay purchase send submit save confirm donate book apply invite
subscribe vote like kaufen bestellen warenkorb hinzufügen senden speichern kasse acheter ajouter
panier commander envoyer payer comprar añadir agregar adicionar carrito carrinho enviar pagar
acquista aggiungi carrello invia kopen toevoegen winkelwagen köp køb kjøp osta kup dodaj koszyka
koupit sepete ekle купить добавить корзину заказать отправить оплатить شراء أضف
購入 追加 カート 注文 送信 购买 添加 购物车 提交 구매 추가 장바구니 削除 删除 刪除 삭제
"""
_UNSPACED = "[\u0900-\u0e7f\u1100-\u11ff\u3040-\u9fff]"  # Scripts in which words run together.
_FORWARD = re.compile(r"\s*[>›❯→⟩▶»]\s*")
_NAMED_MORE = re.compile(r"\b((load|show) ?more|more (results|items|posts)|next page)\b")
_NAMED_PAGER = re.compile(r"\bpag(er|ing|ination|inator)\b")
_WATCHES_SCROLLING = re.compile(r"IntersectionObserver|onscroll|[\"']scroll[\"']")


class Control(NamedTuple):
    text: str
    hint: str = ""  # Its accessible name.
    names: str = ""  # Its id and classes,
    around: str = ""  # and those of the elements that it is in.
    submits: bool = False
    url: str = ""

    def pages_a_list(self, page_url: str) -> bool:
        if self.url and (route_of(self.url) or not _is_same_document(self.url, page_url)):
            return False
        names, around = (" ".join(words_of(x)) for x in (self.names, self.around))
        if _asks_for_more(words_of(self.text) or words_of(self.hint)) or _NAMED_MORE.search(names):
            return True
        is_forward = "next" in names.split() or _FORWARD.fullmatch(self.text)
        is_bare_arrow = _FORWARD.fullmatch(self.text) and not self.hint
        return bool(is_forward and (is_bare_arrow or _NAMED_PAGER.search(f"{names} {around}")))

    def may_act(self) -> bool:
        label = words_of(f"{self.text} {self.hint}")
        is_known_safe = all(_asks_for_more(x) for x in map(words_of, (self.text, self.hint)) if x)
        says_so = has_term(label, "verbs", "sign_out") or _has(label, _ACTING)
        is_named_so = has_term(words_of(self.names), "control_names")
        is_acting_link = bool(self.url) and "#" not in self.url and acts(self.url)
        return self.submits or is_named_so or is_acting_link or (says_so and not is_known_safe)

    def is_like(self, other: "Control") -> bool:
        is_named_alike = bool(self.names.strip()) and self.names == other.names
        return is_named_alike or words_of(self.text) == words_of(other.text)


def has_list_to_unfold(document: HtmlDocument) -> bool:
    """Return whether a page, as served, has something that rendering would press or scroll."""
    options, dom = document.plan.options, document.dom
    if not (options.click or options.item) or not dom.tree.select_one("script, [onclick]"):
        return False
    if options.click and document.soup.select_one(options.click):
        return True
    if not options.item or not select_items(document, options.item):
        return False
    for element in dom.select(PRESSABLE):
        names, around = (
            " ".join(f"{x.attr('id') or ''} {x.attr('class') or ''}" for x in elements if x)
            for elements in ([element], [element.closest("nav, ul, div")])
        )
        text, hint = element.text or element.attr("value"), element.attr("aria-label")
        if Control((text or "")[:200], hint or "", names, around).pages_a_list(document.body.url):
            return True
    return any(_WATCHES_SCROLLING.search(script.text) for script in dom.tags("script"))


def _is_same_document(url: str, other: str) -> bool:
    return url.partition("#")[0] == other.partition("#")[0]


def _asks_for_more(label: Words) -> bool:
    """Beside "show" and "more" may stand a noun that we don't know: "Show more seeds"."""
    shows = _has(label, _SHOWING)
    more = _MORE + _MORE_OR_ADD * shows
    known = _pattern(more + _SHOWING + _NEUTRAL)
    unknown = tuple(word for word in label if known.sub("", word))
    may_be_verb = _has(unknown, _ACTING) or has_term(unknown, "verbs", "ambiguous_verbs")
    return _has(label, more) and len(unknown) <= shows and not may_be_verb


def _has(label: Words, terms: str) -> bool:
    return any(map(_pattern(terms).search, label))


@cache
def _pattern(terms: str) -> re.Pattern[str]:
    words = sorted({word for term in terms.split() for word in words_of(term)}, key=len)
    return re.compile("|".join(x if re.match(_UNSPACED, x) else f"^{x}$" for x in reversed(words)))
