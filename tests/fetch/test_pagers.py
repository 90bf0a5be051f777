import pytest

from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.fetch.pagers import Control, has_list_to_unfold
from webcrawler.read.document import Body
from webcrawler.read.html import HtmlDocument

PAGE = "https://shop.test/list"
SHOW_MORE = """Load more|Show 20 more results|Next ›|Older posts|Show more seeds|Mehr laden|Weiter
|Weitere Produkte anzeigen|Voir plus|Page suivante|Cargar más|Mostra altri|Pokaż więcej|Показать ещё
|Daha fazla göster|もっと見る|次の20件を表示|加载更多|下一页|더보기|عرض المزيد|Xem thêm|›"""
OTHERS = """Delete|Add one more to cart|Buy more|One more|Order more|Read more|Show less|Previous|+
|Delete next|Show more and delete|Mehr kaufen|Noch mehr spenden|Ajouter plus|Купить ещё|さらに追加
|购买更多|删除更多|더 구매|Osta lisää|Next step: pay|Continue|Load|Lisää|Thêm"""


def is_pressed(control):
    return control.pages_a_list(PAGE) and not control.may_act()


@pytest.mark.parametrize(("labels", "expected"), [(SHOW_MORE, True), (OTHERS, False)])
def test_only_a_label_that_is_known_to_show_more_is_pressed(labels, expected):
    assert [x for x in labels.split("|") if is_pressed(Control(x)) != expected] == []


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        (Control("Onyesha zaidi", names="btn js-loadMore"), True),
        (Control("", hint="Go to next page"), True),
        (Control("Mbele", names="next", around="pagination"), True),
        (Control("Mbele", names="next", around="wizard"), False),
        (Control("", names="ivu-page-next"), True),
        (Control("", names="icon", wrapper="v-pagination__next"), True),
        (Control("", names="fa-chevron-right", around="pager"), True),
        (Control("", names="fa-chevron-right", around="carousel"), False),
        (Control("", names="fa-chevron-left", around="pager has-next"), False),
        (Control("", names="ant-pagination-jump-next"), False),
        (Control("chevron_right", around="pagination"), True),
        (Control("Last", names="fa-chevron-right", around="pager"), False),
        (Control("2", around="pagination"), True),
        (Control("2", around="pagination", wrapper="page-item active"), False),
        (Control("2", around="stars"), False),
        (Control("20", around="pagination"), False),
        (Control("Remove", names="load-more"), False),
        (Control("Next", submits=True), False),
        (Control("Next", hint="Delete and go on"), False),
        (Control("More", names="btn-danger"), False),
        (Control("Next", url=f"{PAGE}#"), True),
        (Control("Next", url=f"{PAGE}#/page/2"), False),
    ],
)
def test_markup_speaks_where_the_label_does_not(control, expected):
    assert is_pressed(control) == expected


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        ("<button data-testid=pagination-next><svg></svg></button>", True),
        ("<button title='Next page'><i></i></button>", True),
        ("<a href=javascript:on()><img alt=Next></a>", True),
        ("<div class=load-more>Load more</div>", True),
        ("<div class=pager><ul><li><button>1</button><li><button>2</button></ul></div>", True),
        ("<ul class=pager><li><a href=?p=1>1</a><li class=active><a>2</a></ul>", False),
        ("<span class=read-more>Read more</span>", False),
    ],
)
def test_a_page_goes_to_the_browser_for_a_control_that_would_be_pressed(control, expected):
    plan = Plan([PAGE], Options(auto_render=True, item="h2", fields={"name": "b"}))
    body = Body(PAGE, f"<h2><b>Kale</b></h2>{control}<script></script>".encode())
    assert has_list_to_unfold(HtmlDocument(body, plan)) == expected
