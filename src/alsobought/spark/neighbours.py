"""Exact neighbours on a cluster: pair blocks of customers, and merge each customer's best.

A task sees two blocks and runs the local search on them, so its memory does not depend on the
number of customers.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isqrt

import numpy as np
import polars as pl
from pyspark.sql import DataFrame

from alsobought.errors import LimitError, option
from alsobought.kernels.jit import Codes
from alsobought.neighbours.search import Neighbours, best_of, nearest
from alsobought.neighbours.similar import neighbour_table
from alsobought.orders import Rows, ids
from alsobought.orders.columns import pick
from alsobought.orders.rows import NO_CODES, codes
from alsobought.reading.coded import encode
from alsobought.spark import sizes
from alsobought.spark.buckets import Bucket
from alsobought.spark.keys import by_home, homes, keys_of, settled
from alsobought.spark.mail import Letters, Mail, task_slots
from alsobought.spark.shop import Shop

# Some customers as they are spelt, the number of orders of each, and what those orders hold.
_Piece = tuple[pl.Series, Codes, Rows]


@dataclass(frozen=True)
class Block:
    """Customers, sorted by id, and their histories."""

    number: int
    customers: pl.Series
    histories: Rows


@dataclass(frozen=True)
class Best:
    """A block's best neighbours so far. `found` counts in `others`, who live in `homes`."""

    found: Neighbours
    others: pl.Series
    homes: Codes

    @staticmethod
    def among(found: Neighbours, others: pl.Series, homes: Codes) -> "Best":
        """Keep only the others who are somebody's neighbour."""
        used, items = np.unique(found.rows.items, return_inverse=True)
        rows = Rows(found.rows.starts, codes(items))
        return Best(Neighbours(rows, found.shared, found.union), pick(others, used), homes[used])

    def merged(self, other: "Best", k: int) -> "Best":
        others = encode(pl.concat([self.others, other.others])).pruned().sorted()
        home_of = np.empty(len(others.values), np.int32)
        home_of[others.codes] = np.append(self.homes, other.homes)
        entries = [
            np.column_stack([each.rows.owners(), recode[each.rows.items], each.shared, each.union])
            for each, recode in zip(
                (self.found, other.found), np.split(others.codes, [len(self.others)]), strict=True
            )
        ]
        k = max(min(k, len(others.values)), 1)
        found = best_of(np.concatenate(entries), len(self.found.rows), k)
        return Best.among(found, others.values.cast(self.others.dtype), home_of)


@dataclass(frozen=True)
class Pairing:
    """The blocks, and which of them meet. Customers who were `asked` for make block zero."""

    blocks: int
    asked: pl.Series | None

    @staticmethod
    def of(shop: Shop, asked: pl.Series | None, each: int, copies: int = 1) -> "Pairing":
        """Size blocks for `each` results a customer, and `copies` of their histories."""
        slots, customers = task_slots(shop.session), shop.survey.customer_count
        blocks = sizes.parts(shop.survey.totals["items"], sizes.BLOCK_LINES, 1)
        if asked is not None:
            return Pairing(1 + max(blocks, slots), asked)
        results = sizes.parts(customers * min(each, customers), sizes.BLOCK_RESULTS, 1)
        gathered = sizes.parts(shop.survey.totals["items"] * copies, sizes.BLOCK_LINES, 1)
        # With fewer than four, a task would hold most of the customers.
        blocks = max(blocks, results, min(gathered, customers), isqrt(4 * slots) + 1, 4)
        if blocks > sizes.MAX_BLOCKS:
            raise LimitError(
                f"About {customers:,} customers would make {blocks:,} blocks, and the limit is "
                f"{sizes.MAX_BLOCKS:,}. Lower {option('k')}, select fewer orders, or name the "
                "customers that you need."
            )
        return Pairing(blocks, None)

    def is_queried(self, block: int) -> bool:
        return self.asked is None or block == 0

    def home_of(self, customers: pl.Series) -> Codes:
        keys = keys_of(customers)
        if self.asked is None:
            return homes(keys.hash(), self.blocks)
        others = 1 + homes(keys.hash(), self.blocks - 1)
        return np.where(keys.is_in(self.asked.implode()).to_numpy(), np.int32(0), others)

    def meetings(self, block: int) -> Iterator[tuple[int, int]]:
        """Yield the tasks that a block goes to, each with the block that it meets there."""
        for other in range(self.blocks):
            low, high = sorted((block, other))
            if low != high and self.is_queried(low):
                yield low * (2 * self.blocks - low - 3) // 2 + high - 1, other

    @property
    def tasks(self) -> int:
        return self.blocks * (self.blocks - 1) // 2 if self.asked is None else self.blocks - 1


def search(shop: Shop, pairing: Pairing, k: int) -> Mail[Block | Best]:
    """Write to each block its own customers, and their best neighbours in each other block."""
    codebook, witnesses, width = shop.codebook, shop.survey.witnesses, shop.codebook.width

    def scatter(bucket: Bucket) -> Letters[_Piece]:
        customers = encode(bucket.facts["customer"]).pruned()
        members = Rows.grouped(customers.codes, len(customers.values))
        histories = bucket.baskets.united(members, width, codebook.recode(bucket.entries))
        spellings = customers.values.cast(pl.String)
        for home, rows in by_home(pairing.home_of(spellings), pairing.blocks):
            yield home, (pick(spellings, rows), members.sizes[rows], histories.take(rows, width))

    def gather(number: int, pieces: Iterator[_Piece]) -> Letters[tuple[Block, int]]:
        spellings, orders, histories = zip(*pieces, strict=True)
        customers = settled(pl.concat(spellings), np.concatenate(orders), witnesses)
        members = Rows.grouped(customers.codes, len(customers.values))
        block = Block(
            number, customers.values, Rows.stacked(list(histories)).united(members, width)
        )
        return ((task, (block, other)) for task, other in pairing.meetings(number))

    def meet(_: int, letters: Iterator[tuple[Block, int]]) -> Letters[Block | Best]:
        blocks, partners = zip(*letters, strict=True)
        everyone = pl.concat([block.customers for block in blocks])
        sequence = everyone.arg_sort().to_numpy()  # ties go to the lower code, so to the lower id
        histories = Rows.stacked([block.histories for block in blocks]).take(sequence, width)
        home_of = np.repeat(
            codes([block.number for block in blocks]), [len(block.customers) for block in blocks]
        )[sequence]
        queries = codes(np.flatnonzero((home_of == 0) | (pairing.asked is None)))
        found = nearest(histories, width, queries, k)
        owners, others = found.rows.owners(), pick(everyone, sequence)
        for block, partner in zip(blocks, partners, strict=True):
            # Every meeting finds neighbours within the block too, and only its first reports them.
            first = partner == int(block.number == 0)
            if first:
                yield block.number, block
            if pairing.is_queried(block.number):
                mine = home_of[queries] == block.number
                keep = mine[owners] & (first | (home_of[found.rows.items] != block.number))
                rows = Rows.from_sizes(found.rows.sums(keep)[mine], found.rows.items[keep])
                own = Neighbours(rows, found.shared[keep], found.union[keep])
                yield block.number, Best.among(own, others, home_of)

    pieces = shop.buckets.each(scatter, pairing.blocks)
    return pieces.then(gather, pairing.tasks).then(meet, pairing.blocks)


def settle(letters: Iterator[Block | Best], k: int) -> tuple[Block, Best | None]:
    """Merge what the meetings found for a block, one at a time."""
    block, best = None, None
    for each in letters:
        if isinstance(each, Block):
            block = each
        else:
            best = best.merged(each, k) if best else each
    assert block is not None
    return block, best


def neighbours_of(shop: Shop, asked: pl.Series | None, k: int) -> DataFrame:
    """Return the neighbours of these known customers, or of all."""
    pairing = Pairing.of(shop, None if asked is None else keys_of(asked), k)

    def rows(_: int, letters: Iterator[Block | Best]) -> Iterator[pl.DataFrame]:
        block, best = settle(letters, k)
        if best is None:
            return
        table = neighbour_table(block.customers, best.others, best.found)
        if asked is not None:
            places = Rows(best.found.rows.starts, codes(np.arange(table.height)))
            table = table[places.take(ids.find(block.customers, list(asked)), table.height).items]
        yield table

    nobody = shop.outline.customers.clear()
    like = neighbour_table(nobody, nobody, Neighbours(Rows.singles(NO_CODES), NO_CODES, NO_CODES))
    table = search(shop, pairing, k).tables(rows, like)
    return table.orderBy("customer", "rank") if asked is None else table
