"""Neighbours and recommendations, worked out by the database. The rows equal the kernels'."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import polars as pl

from alsobought.errors import InputError, UnknownCustomerError, check_whole, listed, option
from alsobought.graph import cypher
from alsobought.graph.connection import Connection
from alsobought.graph.targets import Target, opened
from alsobought.neighbours.fallback import TOP_SELLERS, least_rule_count
from alsobought.neighbours.reasons import UNKNOWN_CUSTOMER, Why, phrase
from alsobought.orders import ids
from alsobought.orders.labels import NAME_WITH_ID, customer_labels
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log, report_progress

Offer = tuple[Any, str, float, str, str]
_MODEST = 1000


@public
def neighbours(
    target: Target | Connection, *, customers: Any = None, k: int = 10, database: str | None = None
) -> pl.DataFrame:
    """Return what `similar_customers` returns, by one Cypher query for each customer."""
    check_whole("k", k)
    with opened(target, database, light=True) as graph:
        shop = _Shop(graph)
        k = shop.limit(k, "User")
        found = shop.customers(customers)
        if unknown := [customer for customer, known in found.items() if not known]:
            raise UnknownCustomerError(
                f"Unknown customer {listed(unknown)}: no User in {graph.name} has that id. "
                f"Known ids look like {listed([str(shop.example[0])])}."
            )
        rows = [
            (customer, rank, *row[:4])
            for customer in _with_progress(list(found))
            for rank, row in enumerate(shop.ask(cypher.NEIGHBOURS, customer=customer, k=k), 1)
        ]
    if not rows:
        log.info("There is no neighbour: nobody else bought any of their products.")
    kind = shop.example.dtype
    schema: dict[str, Any] = {"customer": kind, "rank": int, "neighbour": kind, "jaccard": float}
    return pl.DataFrame(rows, schema | {"shared": int, "union": int}, orient="row")


@public
def recommend(
    target: Target | Connection,
    *,
    customers: Any = None,
    k: int = 10,
    n: int = 10,
    database: str | None = None,
) -> pl.DataFrame:
    """Return what `collaborative_filtering` returns, by one Cypher query for each customer.

    Only a list that comes up short takes further queries, for rules and then top sellers.
    """
    check_whole("k", k)
    check_whole("n", n)
    with opened(target, database, light=True) as graph:
        shop = _Shop(graph)
        k, n = shop.limit(k, "User"), shop.limit(n, "Product")
        found = shop.customers(customers)
        known = pl.Series([each for each in found if found[each]], dtype=shop.example.dtype)
        labels, _ = customer_labels(known, list(found))
        rows = [
            (label, rank, *offer)
            for customer, label in zip(_with_progress(list(found)), labels, strict=True)
            for rank, offer in enumerate(
                shop.list_for(customer if found[customer] else None, k, n), 1
            )
        ]
        product = type(rows[0][2]) if rows else graph.table(cypher.ANY_PRODUCT)["id"].dtype
    if not rows:
        log.info("There is nothing to offer: every product is already bought.")
    schema: dict[str, Any] = {"customer": labels.dtype, "rank": int, "product": product}
    schema |= {"name": str, "score": float, "source": str, "reason": str}
    return pl.DataFrame(rows, schema, orient="row")


def _with_progress(customers: list[Any]) -> Iterator[Any]:
    for done, customer in enumerate(customers, 1):
        yield customer
        report_progress("Asking the graph", done / len(customers))


class _Shop:
    """A loaded graph that has customers."""

    def __init__(self, graph: Connection) -> None:
        self.graph = graph
        if not graph.loaded("User"):
            raise InputError(
                f"{graph.name} has no customers that alsobought loaded. Load orders that name "
                f"them; if a column holds them, name it with {option('customer_column')}."
            )
        self.example = graph.table(cypher.ANY_CUSTOMER)["id"]

    def ask(self, text: str, **parameters: Any) -> list[list[Any]]:
        return self.graph.run(text, parameters)[1]

    def limit(self, wanted: int, label: str) -> int:
        """Keep a LIMIT within the number of nodes, since a database may set room aside for it."""
        if wanted <= _MODEST:
            return int(wanted)
        return int(min(wanted, self.ask(f"MATCH (n:{label}) RETURN count(n)")[0][0]))

    @cached_property
    def everyone(self) -> pl.Series:
        return self.graph.table(cypher.CUSTOMERS)["id"]

    @cached_property
    def order_count(self) -> int:
        return int(self.ask(cypher.ORDER_COUNT)[0][0])

    def customers(self, wanted: Any) -> dict[Any, bool]:
        """Return each customer's key, or the id as typed, and whether the graph has them."""
        if wanted is None:
            return dict.fromkeys(self.everyone, True)
        return dict(self._find(str(each).strip()) for each in ids.as_list(wanted))

    def _find(self, text: str) -> tuple[Any, bool]:
        key = pl.Series([text]).cast(self.example.dtype, strict=False).item()
        if str(key) == text and self.ask(cypher.CUSTOMER, customer=key):
            return key, True
        # Only another spelling, such as an e-mail address in capitals, needs all the ids.
        code = int(ids.find(self.everyone, [text])[0])
        return (self.everyone[code], True) if code >= 0 else (text, False)

    def list_for(self, customer: Any, k: int, n: int) -> list[Offer]:
        """Return the first n distinct offers. A customer of None is one that nobody knows."""
        chosen: dict[Any, Offer] = {}
        for offer in self._offers(customer, k, n):
            chosen.setdefault(offer[0], offer)
            if len(chosen) == n:
                break
        return list(chosen.values())

    def _offers(self, customer: Any, k: int, n: int) -> Iterator[Offer]:
        bought: set[Any] = set()
        if customer is not None:
            for product, name, votes, of, _ in self.ask(cypher.VOTES, customer=customer, k=k, n=n):
                yield product, name, votes, "neighbours", phrase(Why.VOTES, votes, of)
            bought = {product for (product,) in self.ask(cypher.HISTORY, customer=customer)}
            # A product comes up once for each product of the history, at most.
            limits = {"least": least_rule_count(self.order_count), "n": n * len(bought)}
            for row in self.ask(cypher.RULES, customer=customer, **limits):
                product, name, because, together, of, confidence = row[:6]
                if next(iter(self.ask(cypher.NAMESAKES, name=because)))[0] > 1:
                    because = NAME_WITH_ID.format(because, row[-1])
                reason = phrase(Why.RULE, int(together), of, because)  # a sum may be a Decimal
                yield product, name, confidence, "rules", reason
        lead = UNKNOWN_CUSTOMER * (customer is None)
        for product, name, orders, rank in self.ask(cypher.TOP_SELLERS, n=n + len(bought)):
            if product not in bought:
                why = Why.TOP_SELLER if rank <= TOP_SELLERS else Why.SELLS
                reason = lead + phrase(why, orders, self.order_count)
                yield product, name, orders / self.order_count, "top_sellers", reason
