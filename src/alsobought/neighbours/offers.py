"""Lists of products to offer, and the neighbours' votes that start them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.kernels import votes as kernels
from alsobought.kernels.jit import Codes, Flags, Floats
from alsobought.neighbours.reasons import UNKNOWN_CUSTOMER, Reasons, Why, reason_column, reasons
from alsobought.orders import Rows
from alsobought.orders.columns import pick
from alsobought.orders.rows import NO_CODES, codes
from alsobought.runtime.parallel import run, weighted_spans

SOURCES = ("top_sellers", "favourites", "rules", "neighbours", "ease", "ranker")


@dataclass(frozen=True)
class Offers:
    """Lists of products, best first. Each product has a score, a source and a reason."""

    products: Rows
    scores: Floats
    sources: NDArray[np.int8]
    reasons: Reasons

    @staticmethod
    def of(source: str, products: Rows, scores: NDArray[np.number], why: Reasons) -> "Offers":
        sources = np.full(len(scores), SOURCES.index(source), np.int8)
        return Offers(products, scores.astype(np.float64), sources, why)

    @staticmethod
    def none(lists: int) -> "Offers":
        """Make so many empty lists."""
        empty = Rows.repeated(NO_CODES, lists)
        return Offers.of("top_sellers", empty, NO_CODES, reasons(Why.SELLS, NO_CODES, 0))

    @staticmethod
    def stacked(parts: "list[Offers]") -> "Offers":
        """Put the parts' lists one below the other."""
        return Offers(
            Rows.stacked([part.products for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.sources for part in parts]),
            np.concatenate([part.reasons for part in parts]),
        )

    def where(self, keep: Flags) -> "Offers":
        """Return the marked offers, each still in its list."""
        return Offers(
            self.products.where(keep), self.scores[keep], self.sources[keep], self.reasons[keep]
        )

    def followed_by(self, more: "Offers", lists: NDArray[np.integer]) -> "Offers":
        """Append each of `more`'s lists to the list that `lists` names."""
        both = Offers.stacked([self, more])
        owners = np.concatenate([self.products.owners(), lists[more.products.owners()]])
        merged = Rows.grouped(codes(owners), len(self.products))
        rows = merged.items
        products = Rows(merged.starts, both.products.items[rows])
        return Offers(products, both.scores[rows], both.sources[rows], both.reasons[rows])

    def table(self, catalogue: pl.DataFrame, customers: pl.Series, unknown: Flags) -> pl.DataFrame:
        """Return the rows that users see. `customers` and `unknown` have a value for each list."""
        owners = self.products.owners()
        worded = reason_column(self.reasons, catalogue)
        if unknown.any():
            worded = (UNKNOWN_CUSTOMER + worded).zip_with(pl.Series(unknown[owners]), worded)
        return pl.DataFrame(
            {
                "customer": pick(customers, owners),
                "rank": self.products.places() + 1,
                "product": pick(catalogue["product"], self.products.items),
                "name": pick(catalogue["name"], self.products.items),
                "score": self.scores,
                "source": pick(pl.Series(SOURCES), self.sources),
                "reason": worded,
            }
        )


def tally(
    voters: Rows,
    table: Rows,
    barred: Rows,
    ranks: Codes,
    n: int,
    least: int = 1,
    customers: Codes = NO_CODES,
) -> tuple[Rows, Codes]:
    """Return the n items that most of each list's voters have, and their votes.

    A voter is a row of `table`. Ties go to the lower rank, and an item ranked -1 is left out.
    So is one customer's habit, if the rows are orders and `customers` has each one's customer.
    """
    if len(customers):
        keys = voters.owners().astype(np.int64) << 32 | customers[voters.items] + 1
        voters = Rows(voters.starts, voters.items[keys.argsort(kind="stable")])

    def count(lo: int, hi: int) -> tuple[Rows, Codes]:
        out = np.zeros((hi - lo, n, 2), np.int32)
        tables = (voters.starts[lo : hi + 1], voters.items, customers, table.starts, table.items)
        kernels.tally(*tables, barred.starts[lo : hi + 1], barred.items, ranks, n, out.ravel())
        found = out[:, :, 1] >= least
        return Rows.from_sizes(found.sum(axis=1), out[:, :, 0][found]), out[:, :, 1][found]

    spans = weighted_spans(voters.starts, max(1 << 15, len(ranks) // 16))
    products, votes = zip(*run(count, spans, "Counting votes"), strict=True)
    return Rows.stacked(list(products)), np.concatenate(votes)


def from_neighbours(
    histories: Rows, neighbours: Rows, barred: Rows, ranks: Codes, n: int
) -> Offers:
    """Score each product by the neighbours who bought it."""
    products, votes = tally(neighbours, histories, barred, ranks, n)
    asked = np.repeat(neighbours.sizes, products.sizes)
    return Offers.of("neighbours", products, votes, reasons(Why.VOTES, votes, asked))
