"""Filling and editing the shop. This runs in Oscar's Python, and reads its request from stdin."""

import json
import sys
import zlib
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.flatpages.models import FlatPage
from django.core.management import call_command
from django.db import transaction
from django.test import override_settings
from django.urls import reverse
from oscar.apps.address.models import Country, UserAddress
from oscar.apps.basket.models import Basket
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.apps.catalogue.models import Category, Product, ProductClass
from oscar.apps.catalogue.reviews.models import ProductReview
from oscar.apps.checkout.calculators import OrderTotalCalculator
from oscar.apps.offer.models import Benefit, Condition, ConditionalOffer, Range
from oscar.apps.order.models import ShippingAddress
from oscar.apps.order.utils import OrderCreator
from oscar.apps.partner.models import Partner
from oscar.apps.partner.strategy import Default
from oscar.apps.shipping.methods import Free
from PIL import Image

Entry = dict[str, Any]
TEXTS = {Product: "description", Category: "description", ConditionalOffer: "description"}
TEXTS |= {ProductReview: "body", FlatPage: "content"}


def fill() -> None:
    """Write `paths.json`, with each true page's sentence and each user's own pages."""
    shop = json.load(sys.stdin)
    apps.get_app_config("haystack").signal_processor.teardown()  # It indexes at each save.
    no_migrations = {app.label: None for app in apps.get_app_configs()}
    with override_settings(MIGRATION_MODULES=no_migrations):  # The same tables, much sooner.
        call_command("migrate", run_syncdb=True)
    with transaction.atomic():
        call_command("oscar_populate_countries")
        sentences = dict(map(add_category, shop["categories"]))
        sentences |= map(add_product, shop["products"])
        own_pages = {user["name"]: add_user(user) for user in shop["users"]}
        sentences |= map(add_review, shop["reviews"])
        sentences |= map(add_offer, shop["offers"])
        sentences |= map(add_page, shop["pages"])
    call_command("rebuild_index", interactive=False)
    Path("paths.json").write_text(json.dumps({"sentences": sentences, "own_pages": own_pages}))


def add_category(entry: Entry) -> tuple[str, str]:
    category = create_from_breadcrumbs(entry["name"])
    category.description = entry["text"]
    category.save()
    return category.get_absolute_url(), entry["text"]


def add_product(entry: Entry) -> tuple[str, str]:
    kind, _ = ProductClass.objects.get_or_create(name=entry["department"])
    product = kind.products.create(
        title=entry["title"], upc=entry["upc"], description=entry["description"]
    )
    product.categories.add(Category.objects.get(name=entry["category"]))
    product.stockrecords.create(
        partner=Partner.objects.get_or_create(name=settings.OSCAR_SHOP_NAME)[0],
        partner_sku=entry["upc"],
        price=Decimal(entry["price"]),
        num_in_stock=entry["stock"],
    )
    name, colour = f"{product.slug}.jpg", zlib.crc32(product.slug.encode()) & 0xFFFFFF
    settings.MEDIA_ROOT.mkdir(exist_ok=True)
    Image.new("RGB", (240, 240), colour).save(settings.MEDIA_ROOT / name)
    product.images.create(original=name)
    return product.get_absolute_url(), entry["sentence"]


def add_user(entry: Entry) -> list[str]:
    """Give a user wish lists, addresses, alerts and orders. Return the paths that show them."""
    create = User.objects.create_superuser if entry["is_admin"] else User.objects.create_user
    names = {"first_name": "Compte", "last_name": entry["name"].title()}
    user = create(entry["name"], entry["email"], entry["password"], **names)
    in_stock = list(Product.objects.filter(stockrecords__num_in_stock__gt=9).order_by("pk"))
    views = ["profile-view", "order-list", "address-list", "alerts-list", "wishlists-list"]
    paths = [reverse(f"customer:{view}") for view in [*views, "email-list", "notifications-inbox"]]

    for name, products in (("Printemps", in_stock[:30:10]), ("Cadeaux", in_stock[45:65:10])):
        wish_list = user.wishlists.create(name=name)
        for product in products:
            wish_list.add(product)
        paths.append(wish_list.get_absolute_url())
    for product in Product.objects.filter(stockrecords__num_in_stock=0).order_by("pk")[:3]:
        user.alerts.create(product=product)
    email = user.emails.create(subject="Bienvenue", body_text="Votre compte est ouvert.")
    notice = user.notifications.create(subject="Colis en route", body="Il arrivera jeudi.")
    paths.append(reverse("customer:email-detail", args=[email.pk]))
    paths.append(reverse("customer:notifications-detail", args=[notice.pk]))

    for number, street in enumerate(["3 rue des Semis", "18 allée du Verger", "7 quai du Puits"]):
        place = {"line1": street, "line4": "Angers", "postcode": "49000", **names}
        place["country"] = Country.objects.get(pk="FR")
        UserAddress.objects.create(user=user, **place)
        basket = Basket.objects.create(owner=user)
        basket.strategy = Default()
        for product in in_stock[70 + number : 130 : 25]:
            basket.add_product(product)
        charge = Free().calculate(basket)
        order = OrderCreator().place_order(
            basket=basket,
            total=OrderTotalCalculator().calculate(basket, charge),
            shipping_method=Free(),
            shipping_charge=charge,
            user=user,
            shipping_address=ShippingAddress.objects.create(**place),
        )
        basket.submit()
        paths.append(reverse("customer:order", args=[order.number]))
    return paths


def add_review(entry: Entry) -> tuple[str, str]:
    review = Product.objects.get(upc=entry["upc"]).reviews.create(
        title=entry["title"],
        body=entry["text"],
        score=entry["score"],
        name=entry["author"],
        email="client@example.invalid",
        status=ProductReview.APPROVED,
    )
    return review.get_absolute_url(), entry["text"]


def add_offer(entry: Entry) -> tuple[str, str]:
    products = Range.objects.create(name=entry["category"], is_public=True)
    products.included_categories.add(Category.objects.get(name=entry["category"]))
    offer = ConditionalOffer.objects.create(
        name=entry["title"],
        description=entry["text"],
        condition=Condition.objects.create(range=products, type=Condition.COUNT, value=2),
        benefit=Benefit.objects.create(range=products, type=Benefit.PERCENTAGE, value=10),
    )
    return offer.get_absolute_url(), entry["text"]


def add_page(entry: Entry) -> tuple[str, str]:
    content = "".join(f"<p>{text}</p>" for text in entry["paragraphs"])
    page = FlatPage.objects.create(url=entry["path"], title=entry["title"], content=content)
    page.sites.add(settings.SITE_ID)
    return page.url, entry["paragraphs"][0]


def replace_text() -> None:
    edit = json.load(sys.stdin)
    record = find(edit["path"])
    text = getattr(record, TEXTS[type(record)])
    if edit["old"] not in text:
        raise SystemExit(f"{edit['path']} does not hold {edit['old']!r}")
    setattr(record, TEXTS[type(record)], text.replace(edit["old"], edit["new"]))
    record.save()


def update_stock() -> None:
    edit = json.load(sys.stdin)
    product = find(edit["path"])
    stock = product.stockrecords.get()
    if "price" in edit:
        stock.price = Decimal(edit["price"])
    if "stock" in edit:
        stock.num_in_stock = edit["stock"] + (stock.num_allocated or 0)
    stock.save()
    product.save()  # As the dashboard does. It renews the search index.


def find(path: str) -> Any:
    for model in TEXTS:
        for record in model.objects.all():
            if record.get_absolute_url() == path:
                return record
    raise SystemExit(f"No record has the page {path}")
