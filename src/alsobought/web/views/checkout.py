"""A cart, and the two lists that the model would show beside it."""

from typing import Any

from alsobought.recommender import Model
from alsobought.web.views.catalogue import Catalogue

_SHOWN = 8


def checkout(
    model: Model, catalogue: Catalogue, customer: int | str | None, cart: list[int | str]
) -> dict[str, Any]:
    found = catalogue.find(cart)
    known = [each for each, code in zip(cart, found, strict=True) if code >= 0]
    new, again = (
        model.answer(customer=customer, cart=known, n=_SHOWN, kind=kind)
        for kind in ("new", "again")
    )
    return {
        "cart": catalogue.cards(found[found >= 0]),
        "unknown_products": [str(each) for each in cart if each not in known],
        "known_customer": new.known_customer,
        "new": catalogue.annotated(new.rows),
        "again": catalogue.annotated(again.rows) if new.known_customer else [],
    }
