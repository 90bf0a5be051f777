"""The shop django-oscar on SQLite, with 240 products for the garden. Its texts are French."""

import json
import os
import random
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from .app import ADMIN, MEMBER, PASSWORD, EditableApp, sqlite_rows, sqlite_snapshot
from .processes import folder_and_port, program, run, server

PROJECT = Path(__file__).with_name("oscar_django")
# Sessions, caches, what was last seen, and counts of views and searches.
IGNORED = ["django_session", "thumbnail_kvstore", "sqlite_sequence", "auth_user.last_login"]
IGNORED += ["communication_notification.date_read", "analytics_userproductview"]
IGNORED += ["analytics_productrecord", "analytics_userrecord", "analytics_usersearch"]
PRODUCTS = """
SELECT product.id, slug, title, upc, price, num_in_stock - coalesce(num_allocated, 0) AS stock
FROM catalogue_product AS product JOIN partner_stockrecord ON product_id = product.id
ORDER BY product.id
"""


class Product(NamedTuple):
    url: str
    title: str
    upc: str
    price: Decimal  # In euros.
    stock: int  # What can still be ordered.


@dataclass(kw_only=True)
class Shop(EditableApp):
    update_stock: Callable[..., None] = field(repr=False)

    def products(self) -> list[Product]:
        """Return what the database holds now."""
        return [
            Product(
                url=f"{self.origin}/catalogue/{row['slug']}_{row['id']}/",
                title=row["title"],
                upc=row["upc"],
                price=Decimal(f"{row['price']:.2f}"),
                stock=row["stock"],
            )
            for row in sqlite_rows(self.folder / "shop.db", PRODUCTS)
        ]

    def set_price(self, url: str, price: Decimal) -> None:
        self.update_stock(url, price=str(price))

    def set_stock(self, url: str, stock: int) -> None:
        self.update_stock(url, stock=stock)


@contextmanager
def serve(language: str = "fr") -> Iterator[Shop]:
    django = program("django-admin", "PyPI's django-oscar")
    waitress = program("waitress-serve", "PyPI's waitress")
    env = {**os.environ, "PYTHONPATH": str(PROJECT), "DJANGO_SETTINGS_MODULE": "settings"}
    env["SHOP_LANGUAGE"] = language
    with folder_and_port("oscar") as (folder, port):
        origin = f"http://127.0.0.1:{port}"

        def call(function: str, **request: Any) -> None:
            command = [django, "shell", f"--command=import records; records.{function}()"]
            run(command, json.dumps(request), cwd=folder, env=env)

        def replace_text(url: str, old: str, new: str) -> None:
            call("replace_text", path=url.removeprefix(origin), old=old, new=new)

        def update_stock(url: str, **values: Any) -> None:
            call("update_stock", path=url.removeprefix(origin), **values)

        call("fill", **records())
        paths = json.loads((folder / "paths.json").read_text())
        sentences = {origin + path: text for path, text in paths["sentences"].items()}
        wsgi = ["--call", "django.core.wsgi:get_wsgi_application"]
        with server([waitress, f"--listen=127.0.0.1:{port}", *wsgi], folder, port, env=env):
            shop = Shop(
                origin=origin,
                folder=folder,
                articles=list(sentences),
                sentences=sentences,
                login=f"{origin}/accounts/login/",
                login_fields={"login-username": email(ADMIN), "login-password": PASSWORD},
                member_fields={"login-username": email(MEMBER), "login-password": PASSWORD},
                own_pages=[origin + path for path in paths["own_pages"][MEMBER]],
                admin_own_pages=[origin + path for path in paths["own_pages"][ADMIN]],
                snapshot=lambda: sqlite_snapshot(folder / "shop.db", IGNORED),
                replace_text=replace_text,
                update_stock=update_stock,
            )
            shop.visit_as_admin(shop.home)  # A first look at the shop gives each a basket.
            shop.visit_as_member(shop.home)
            yield shop


def email(name: str) -> str:
    return f"{name}@example.invalid"


def records() -> dict[str, Any]:
    """Return all that the shop is filled with. It is the same on each run."""
    words = tomllib.loads((PROJECT / "catalogue.toml").read_text("utf-8"))
    chance = random.Random(0)
    categories, products = [], []
    for department, shelves in words["goods"].items():
        text = f"Le rayon {department} se partage entre {' et '.join(shelves)}."
        categories.append({"name": department, "text": text})
        for shelf, kinds in shelves.items():
            text = f"Notre sélection {shelf} réunit trois familles, soit {', '.join(kinds)}."
            categories.append({"name": f"{department} > {shelf}", "text": text})
            place = {"department": department, "category": shelf}
            for kind, merit in kinds.items():
                titles = [f"{kind} {series}" for series in words["series"]]
                products += [place | product(title, merit, words, chance) for title in titles]
    users = [
        {"name": name, "email": email(name), "password": PASSWORD, "is_admin": name == ADMIN}
        for name in (ADMIN, MEMBER)
    ]
    return {
        "categories": categories,
        "products": products,
        "reviews": [review(entry, words, chance) for entry in products[3::8]],
        "offers": words["offers"],
        "pages": words["pages"],
        "users": users,
    }


def product(title: str, merit: str, words: dict[str, Any], chance: random.Random) -> dict[str, Any]:
    maker, use = chance.choice(words["makers"]), chance.choice(words["uses"])
    sentence = f"Notre article {title} est préparé par {maker} pour {use}."
    remarks = chance.sample(words["remarks"], chance.randint(0, 3))
    remarks = [remark.format(n=chance.randint(3, 24)) for remark in remarks]
    # A few prices are high enough to be written with a separator of thousands.
    cents = (
        chance.randrange(190, 9000) if chance.random() < 0.95 else chance.randrange(10**5, 10**6)
    )
    return {
        "title": title,
        "sentence": sentence,
        "description": " ".join([sentence, merit, *remarks]),
        "upc": f"{chance.randrange(10**12):012}",
        "price": f"{cents / 100:.2f}",
        "stock": 0 if chance.random() < 0.08 else chance.randint(1, 80),
    }


def review(entry: dict[str, Any], words: dict[str, Any], chance: random.Random) -> dict[str, Any]:
    score = chance.randint(1, 5)
    title, verdict = words["verdicts"][score - 1]
    text = f"Après {chance.randint(2, 11)} mois, mon achat {entry['title']} {verdict}."
    author = f"Parcelle {chance.randint(1, 90)}"
    return {"upc": entry["upc"], "title": title, "text": text, "score": score, "author": author}
