"""A fitted model: it takes ids as users write them, and answers in their words."""

import os
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alsobought.errors import InputError, OptionError, check_choice, check_whole, listed, option
from alsobought.kernels.jit import Codes
from alsobought.mining.measures import MEASURES, Counts
from alsobought.neighbours.offers import SOURCES, Offers
from alsobought.neighbours.reasons import UNKNOWN_CUSTOMER, cited_names, phrases
from alsobought.neighbours.search import check_rows
from alsobought.orders import Orders, Rows
from alsobought.orders.ids import as_list
from alsobought.orders.index import Index
from alsobought.orders.labels import customer_labels, label_column, warn_of_strangers
from alsobought.orders.rows import NO_CODES, codes
from alsobought.recommender import storage
from alsobought.recommender.links import singles
from alsobought.recommender.lists import make_lists
from alsobought.recommender.methods import METHODS, Settings
from alsobought.recommender.queries import KINDS, Queries
from alsobought.recommender.statistics import Statistics
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log

_RULE = ("count", "confidence", "lift")
_FIELDS = ("product", "name", "score", "source", "reason")


@dataclass(frozen=True)
class Answer:
    """One list in plain Python values, with what was not recognised in the request."""

    rows: list[dict[str, Any]]
    known_customer: bool
    unknown_products: list[Any]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `fit` and `load` return. It never changes, and threads can share it."""

    method: str
    known: Statistics
    settings: Settings
    _cited: list[str] = field(init=False)

    def __post_init__(self) -> None:
        # Not on first use, which may be in a forked child, where Polars cannot do it.
        object.__setattr__(self, "_cited", cited_names(self.orders.products).to_list())

    def __repr__(self) -> str:
        return f"<Model: {self.method}, from {self.orders.totals()}>"

    @property
    def orders(self) -> Orders:
        """The orders that it learnt from."""
        return self.known.orders

    def recommend(
        self,
        customer: Any = None,
        cart: Any = None,
        exclude: Any = None,
        n: int = 10,
        kind: str = "new",
        *,
        only: Any = None,
        max_per_aisle: int | None = None,
    ) -> pl.DataFrame:
        """Return n products for a customer, a guest with a cart, or a visitor with neither.

        `kind` is `new` (never bought), `again` (bought before) or `any`. Products are given by id
        or name. Those in `cart` and `exclude` are never offered, and with `only` no others are.
        The last two also take scopes, such as `"aisle:milk"`.
        An unknown customer or product is logged as a warning, and otherwise ignored.

        >>> import alsobought as ab
        >>> model = ab.fit({"order": [1, 1, 2, 3], "customer": ["ann", "ann", "ann", "bo"],
        ...                 "product": ["milk", "jam", "milk", "egg"]}, method="favourites")
        >>> model.recommend("ann", cart=["jam"], kind="again").select("product", "reason").rows()
        [('milk', 'in 2 of their 2 orders')]
        """
        cart, exclude, only = map(self._spelt_out, (cart, exclude, only))
        answer = self.answer(
            customer, cart, exclude, n, kind, only=only, max_per_aisle=max_per_aisle
        )
        _report(answer.unknown_products)
        height = len(answer.rows)
        if answer.known_customer:
            customer = self._customers.values[self._customer(customer)]
        elif customer is not None:
            warn_of_strangers([customer := str(customer).strip()])
        label = label_column([customer], self.orders.customers.dtype).new_from_index(0, height)
        columns = [
            pl.Series(name, [row[name] for row in answer.rows], kind)
            for name, kind in zip(_FIELDS, self._types, strict=True)
        ]
        return pl.DataFrame([label, pl.Series("rank", range(1, height + 1), pl.Int64), *columns])

    def answer(
        self,
        customer: Any = None,
        cart: Any = None,
        exclude: Any = None,
        n: int = 10,
        kind: str = "new",
        *,
        only: Any = None,
        max_per_aisle: int | None = None,
    ) -> Answer:
        """As `recommend`, for a service: it builds no frame, logs nothing and takes no wildcard."""
        unknown: list[Any] = []
        who, carts = self._customer(customer), Rows.one(self._find(cart, unknown))
        offers = self._lists(codes([who]), carts, exclude, n, kind, only, max_per_aisle, unknown)
        ids, names = self.orders.product_index.values, self.orders.name_index.values
        prefix = UNKNOWN_CUSTOMER * (who < 0 and customer is not None)
        products, scores = offers.products.items.tolist(), offers.scores.tolist()
        rows = [
            {
                "product": ids[product],
                "name": names[product],
                "score": score,
                "source": SOURCES[source],
                "reason": prefix + reason,
            }
            for product, score, source, reason in zip(
                products,
                scores,
                offers.sources.tolist(),
                phrases(offers.reasons, self._cited),
                strict=True,
            )
        ]
        return Answer(rows, who >= 0, unknown)

    @public
    def recommend_all(
        self,
        customers: Any = None,
        carts: Iterable[Any] | None = None,
        *,
        exclude: Any = None,
        n: int = 10,
        kind: str = "new",
        only: Any = None,
        max_per_aisle: int | None = None,
    ) -> pl.DataFrame:
        """Return a list for every customer, or for each of these customers and carts in turn.

        The rows are those of `recommend`, and `rank` starts again with each list.
        """
        return self.numbered_lists(customers, carts, exclude, n, kind, only, max_per_aisle)[0]

    def numbered_lists(
        self,
        customers: Any,
        carts: Iterable[Any] | None,
        exclude: Any,
        n: int,
        kind: str,
        only: Any,
        max_per_aisle: int | None,
    ) -> tuple[pl.DataFrame, Codes]:
        """As `recommend_all`, with the position of the customer or cart that each row is for."""
        orders, unknown = self.orders, list[Any]()
        given = (
            [] if carts is None else [self._find(self._spelt_out(cart), unknown) for cart in carts]
        )
        if customers is None and carts is None:
            orders.need_customers(f"Recommending with no {option('cart')}")
            labels, who = orders.customers, codes(np.arange(len(orders.customers)))
        else:
            wanted = [None] * len(given) if customers is None else as_list(customers)
            labels, who = customer_labels(orders.customers, wanted)
        if carts is not None and len(given) != len(who):
            raise OptionError(
                f"There are {len(who)} customers and {len(given)} carts; give one each."
            )
        sizes = codes([len(cart) for cart in given] or np.zeros(len(who)))
        baskets = Rows.from_sizes(sizes, np.concatenate([NO_CODES, *given]))
        exclude, only = self._spelt_out(exclude), self._spelt_out(only)
        offers = self._lists(who, baskets, exclude, n, kind, only, max_per_aisle, unknown)
        _report(unknown)
        table = offers.table(orders.products, labels, (who < 0) & labels.is_not_null().to_numpy())
        return table, offers.products.owners()

    def bought_together(self, product: Any, n: int = 10) -> list[dict[str, Any]]:
        """Return the products most often in an order with this one, with each rule's measures."""
        check_whole("n", n)
        found = self._find([product], [])
        if not len(found):
            raise OptionError(f"No order has the product {listed([product])}.")
        rules, sales = self.known.rules, self.known.sales
        left = max(found.tolist(), key=lambda code: sales.counts[code])
        offered = np.flatnonzero(self.known.ranks[rules.consequents[left]] >= 0)[:n]
        right = rules.consequents[left][offered]
        counts = rules.counts[rules.consequents.starts[left] + offered]
        sides = (counts, sales.counts[[left]], sales.counts[right])
        both, lefts, rights = (each.astype(np.float64) for each in sides)
        rated = [MEASURES[name](Counts(both, lefts, rights, sales.orders)) for name in _RULE[1:]]
        columns = (right.tolist(), counts.tolist(), *(each.tolist() for each in rated))
        return [
            {
                "product": self.orders.product_index.values[code],
                "name": self.orders.name_index.values[code],
            }
            | dict(zip(_RULE, numbers, strict=True))
            for code, *numbers in zip(*columns, strict=True)
        ]

    def excluding(self, products: Any) -> "Model":
        """Return this model, with these products too kept out of every list."""
        excluded = self.orders.find_products(products, "exclude", strict=False)
        if not len(excluded):
            return self
        known = copy(self.known)  # shares the tables that are worked out already
        vars(known)["ranks"] = ranks = known.ranks.copy()
        ranks[excluded] = -1
        model = copy(self)  # a new one would need Polars, which a forked child may lack
        vars(model)["known"] = known
        return model

    @property
    def excluded(self) -> list[Any]:
        """The ids of the products that it never offers."""
        ids = self.orders.product_index.values
        return [ids[code] for code in np.flatnonzero(self.known.ranks < 0).tolist()]

    @public
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file. Stopped at any moment, it leaves the old file or the new."""
        storage.save(Path(path).expanduser(), self.method, self.known, self.settings)

    def warm(self) -> None:
        """Load every kernel and index, so that the next request is as fast as any."""
        customer = next(iter(self._customers.values), None)
        top = self.orders.name_index.values[self.known.sales.by_popularity[0]]
        aisles = 1 if self.known.aisles.any() else None
        for who in (customer, None):
            for kind in KINDS:
                self.answer(who, [top], kind=kind)
            self.answer(who, n=1000)
            self.answer(who, max_per_aisle=aisles)

    def _lists(
        self,
        customers: Codes,
        carts: Rows,
        exclude: Any,
        n: int,
        kind: str,
        only: Any,
        max_per_aisle: int | None,
        unknown: list[Any],
    ) -> Offers:
        for name, value in (("n", n), ("kind", kind)):
            if value is None:
                raise OptionError(f"{name} is None; give a value, or leave it out for the default.")
        check_whole("n", n)
        check_whole("max_per_aisle", max_per_aisle)
        check_choice("kind", kind, KINDS)
        ranks, stocked = self.known.ranks, None
        check_rows(len(customers), min(n, len(ranks)), "n")
        if max_per_aisle and not self.known.aisles.any():
            raise InputError(
                f"{option('max_per_aisle')} needs each product's aisle, and these orders have "
                f"none. Give a catalogue with {option('products')} when you fit."
            )
        if only is not None:
            stocked = singles(np.zeros(len(ranks)))
            # Stock that never sold is nothing to report.
            stocked[self._find(only, [], scopes=True)] = 1
            ranks = np.where(stocked, ranks, np.int32(-1))
        if len(excluded := self._find(exclude, unknown, scopes=True)):
            ranks = ranks.copy()
            ranks[excluded] = -1
        asked = Queries(self.known, customers, carts, kind, ranks, stocked)
        return make_lists(asked, METHODS[self.method], self.settings, int(n), max_per_aisle)

    def _customer(self, customer: Any) -> int:
        return -1 if customer is None else next(iter(self._customers.find(customer)), -1)

    def _find(self, products: Any, unknown: list[Any], *, scopes: bool = False) -> Codes:
        """Return the products with these ids or names, and add the rest but fees to `unknown`."""
        found, match = set[int](), self.orders.match_scope if scopes else self.orders.match_products
        for each in as_list(products):
            matches = match(each, wildcards=False)
            found.update(matches)
            if not matches and not self.orders.is_fee(each, wildcards=False):
                unknown.append(each)
        return codes(sorted(found))

    def _spelt_out(self, products: Any) -> list[Any] | None:
        """Put the ids that it matches in place of each name with a wildcard."""
        spelt = []
        for each in as_list(products):
            wild = isinstance(each, str) and "*" in each
            matches = self.orders.match_scope(each) if wild else []
            spelt += [self.orders.product_index.values[code] for code in matches] or [each]
        return None if products is None else spelt

    @cached_property
    def _customers(self) -> Index:
        return Index(self.orders.customers)

    @cached_property
    def _types(self) -> tuple[Any, ...]:
        return self.orders.products["product"].dtype, pl.String, pl.Float64, pl.String, pl.String


def _report(unknown: list[Any]) -> None:
    if unknown:
        log.warning("Ignored, as no order has them: %s.", listed(dict.fromkeys(map(str, unknown))))
