import pytest

from webcrawler.model.actions import acts, back_office_of, opens_tool

ACTS = """
/logout /users/sign_out /Account/LogOff /logout.php /index.php/Logout /wp-login.php?action=logout
/?logout /index.php?title=Special:UserLogout /wiki/Special:UserLogout
/index.php?route=account/logout /index.php?title=A&action=rollback&from=B&token=abc%2B
/index.php?title=A&action=watch /posts/5/delete /delete/5 /admin/delete.php?id=5
/admin/deleteUser?id=5 /posts/5/like /cart/clear?x /account/delete /a?do=remove /a?delete=5
/shop?add-to-cart=7 /cart?remove_item=a1 /a?_method=DELETE /a?_method=put /post.php?_wpnonce=1
/a?csrf_token=1 /a?authenticity_token=1 /a?sesskey=1 /a?csrf=1 /a?__RequestVerificationToken=1
/blog/7/delete /unsubscribe?list=1 /cart/remove-item/7
/projects/garden/wiki/destroy /lists/create/with-product/1/ /shop/pages/update/5/ /posts/like/5
/account/close /cart/empty /api-key/regenerate /plan/downgrade
/pages/logout.php /uye/cikis-yap
/news/soil/delete /kunden/5/loeschen /a?action=supprimer /%D0%B2%D1%8B%D1%85%D0%BE%D0%B4
/like/6 /vote.php?id=9 /tag/follow/12 /?like=14 /?page=logout /i.php?m=post&a=del&id=6
/?q=node/7/delete /DeleteIssue.jspa?id=10 /docs/delete?name=plan /src/signout.php /wiki/delete/Soil
/plugin.php?formhash=ab /reboot.cgi /sepet/ekle/4 /posts/5/trash /mail/trash/empty
/posts/11/delete.json /del.py?id=9
"""
SHOWS = """
/blog/how-to-delete-your-account /wiki/Delete /wiki/Logout /docs/sql/delete /delete.html
/help/logout /how-to-log-out-of-everything /articles/delete-files /watch?v=1 /block/7 /markets/5
/index.php?title=Delete&action=history /index.php?title=Logout /index.php/Delete /search?q=delete
/list?page_token=abc /list?nextToken=a /login /a?action=edit /a?mode=markdown /docs/tokens
/deleted-scenes /2020/05/removing-stains /sql-delete.html /reset-your-router-in-5-steps
/blog/reset /team/garden/wiki/Delete /en/shop/tag/delete /tag/watch/2 /cars/new/7 /create/ideas
/artikel/konto-loeschen /artikel/brand-loeschen/8 /icons/delete.png?v=2
/mod/assign/view.php?id=8 /mail/trash /stop/4711 /hotels?star=5 /?s=logout /?page=Logout /join
/list?status=cancel&id=4 /t/remove-ads/59 /cli/delete/ /r/blob/main/delete.php /change-history
/docs/delete?lang=en /examples/delete.py /files/11/delete.py /docs/_modules/remove/
"""


@pytest.mark.parametrize("path", ACTS.split() + SHOWS.split())
def test_a_url_that_acts_is_told_from_one_that_shows(path):
    assert acts(f"http://x.test{path}") == (path in ACTS.split())


@pytest.mark.parametrize(
    ("path", "is_editor", "is_in_back_office"),
    [
        ("/doku.php?id=a&do=edit", True, False),
        ("/user/settings/keys", True, False),
        ("/wiki/Spezial:Einstellungen", True, False),
        ("/wiki/Special:Move/Soil", True, False),
        ("/issues/new", True, False),
        ("/posts/new", True, False),
        ("/projects/garden/wiki/Wiki/rename", True, False),
        ("/tag/new", False, False),
        ("/blog/wp-admin/", False, True),
        ("/wp-admin/theme-editor.php", True, True),
        ("/verwaltung/kunden", False, True),
        ("/wp-admin/css/edit.css?ver=6", False, False),
        ("/docs/admin/settings", False, False),
        ("/author/admin/", False, False),
        ("/repo/src/branch/main/settings", False, False),
        ("/new/york", False, False),
    ],
)
def test_editors_and_back_offices_are_told_from_pages_about_them(
    path, is_editor, is_in_back_office
):
    url = f"http://x.test{path}"
    assert (opens_tool(url), bool(back_office_of(url))) == (is_editor, is_in_back_office)
