"""Find nearest neighbours among histories, each by the cheapest of three exact kernels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.errors import LimitError, option
from alsobought.kernels import neighbours as kernels
from alsobought.kernels import short_histories
from alsobought.kernels.intrinsics import LANE_WORDS, LANES
from alsobought.kernels.jit import Codes
from alsobought.orders import Rows
from alsobought.orders.rows import codes, count, descending, running_total
from alsobought.runtime.parallel import even_spans, run, thread_count, weighted_spans

MAX_ROWS = 200_000_000
_LABEL = "Finding neighbours"
# Costs, in units of adding one row of a tile.
_VISIT_COST = 1.5
_PROBE_COST = 4
_TILE_COST = 16
_CHECK_COST = 6
_BUILD_COST = 4


@dataclass(frozen=True)
class Neighbours:
    """Each query's neighbours, best first, with the size of each intersection and union."""

    rows: Rows
    shared: Codes
    union: Codes


def check_rows(queries: int, each: int, name: str) -> None:
    """Refuse a table too long to hold, before any work is done."""
    if queries * each > MAX_ROWS:
        raise LimitError(
            f"{each:,} rows for each of {queries:,} customers is past the limit of {MAX_ROWS:,}. "
            f"Lower {option(name)}, or name the customers that you need."
        )


def nearest(histories: Rows, width: int, queries: Codes, k: int) -> Neighbours:
    k = max(min(k, len(histories) - 1), 1)
    check_rows(len(queries), k, "k")
    if not len(queries):
        return _sorted(_empty_heaps(0, k), k)
    buyer_counts = count(histories.items, width)
    asked = (
        histories
        if len(queries) == len(histories) and (queries == np.arange(len(queries))).all()
        else histories.take(queries, width)
    )
    buyers = buyer_counts[asked.items]
    visits, most = asked.sums(buyers), np.maximum.reduceat(buyers, asked.starts[:-1])
    checks = _CHECK_COST * k * asked.sizes
    scanning = (asked.sizes + _TILE_COST) * (len(histories) / LANES) + checks
    probing = _PROBE_COST * (visits - most) + checks
    # Customers with the same two products are found at once, however many bought each.
    probing = np.where(asked.sizes <= 2, np.minimum(probing, scanning / 2), probing)
    costs = np.array([_VISIT_COST * visits, scanning, np.where(asked.sizes <= 8, probing, np.inf)])
    way = costs.argmin(axis=0)
    if (costs[0] - costs.min(axis=0)).sum() < _BUILD_COST * len(histories.items) + 1e8:
        way[:] = 0
    best = np.empty((len(queries), k, 3), np.int32)
    if (walk := way == 0).any():
        best[walk] = walk_buyers(histories, width, queries[walk], k, costs[0, walk])
    if not walk.all():
        ordered = BySize.of(histories, buyer_counts)
        if (scan := way == 1).any():
            best[scan] = scan_tiles(ordered, queries[scan], k)
        if (probe := way == 2).any():
            best[probe] = probe_buyers(ordered, queries[probe], k, costs[2, probe])
    return _sorted(best, k)


def best_of(entries: NDArray[Any], queries: int, k: int) -> Neighbours:
    """Keep each query's k best among rows of (query, neighbour, shared, union)."""
    best = _empty_heaps(queries, k)
    kernels.merge_best(codes(entries).ravel(), k, best.ravel())
    return _sorted(best, k)


def _sorted(best: NDArray[np.int32], k: int) -> Neighbours:
    kernels.sort_best(best.ravel(), k)
    found = best[:, :, 1] > 0
    other, shared, union = (codes(best[:, :, field][found]) for field in range(3))
    return Neighbours(Rows.from_sizes(found.sum(axis=1), other), shared, union)


def _empty_heaps(queries: int, k: int) -> NDArray[np.int32]:
    """Return heaps of entries that any customer with a shared product beats."""
    return np.tile(codes([-1, 0, 1]), (queries, k, 1))


def walk_buyers(
    histories: Rows, width: int, queries: Codes, k: int, costs: NDArray[Any]
) -> NDArray[np.int32]:
    needed = count(histories.take(queries, width).items, width) > 0
    buyers = Rows.grouped(
        np.where(needed[histories.items], histories.items, np.int32(-1)), width, histories.owners()
    )
    best = _empty_heaps(len(queries), k)

    def walk(lo: int, hi: int) -> None:
        tables = (histories.starts, histories.items, buyers.starts, buyers.items)
        kernels.walk_buyers(queries[lo:hi], *tables, k, best[lo:hi].ravel())

    run(
        walk,
        weighted_spans(
            running_total(costs.astype(np.int64) + 50), max(1 << 22, 4 * len(histories))
        ),
        _LABEL,
    )
    return best


@dataclass(frozen=True)
class BySize:
    """Histories sorted by size and then id, with products numbered from the most bought down."""

    histories: Rows
    ids: Codes
    places: Codes
    buyer_counts: Codes

    @staticmethod
    def of(histories: Rows, buyer_counts: Codes) -> "BySize":
        products, ids = descending(buyer_counts), descending(-histories.sizes)
        ranked = histories.take(ids, len(products), codes(np.argsort(products)))
        return BySize(ranked, ids, codes(np.argsort(ids)), buyer_counts[products])


def probe_buyers(ordered: BySize, queries: Codes, k: int, costs: NDArray[Any]) -> NDArray[np.int32]:
    histories, places = ordered.histories, ordered.places[queries]
    buyers = Rows.grouped(histories.items, len(ordered.buyer_counts), histories.owners())
    # Queries that start from one product come together, while its buyers are in the cache.
    sequence = np.argsort(np.maximum.reduceat(histories.items, histories.starts[:-1])[places])
    places, best = places[sequence], _empty_heaps(len(queries), k)

    def probe(lo: int, hi: int) -> None:
        tables = (histories.starts, histories.items, ordered.ids, buyers.starts, buyers.items)
        short_histories.probe_buyers(places[lo:hi], *tables, k, best[lo:hi].ravel())

    run(probe, weighted_spans(running_total(costs[sequence].astype(np.int64)), 1 << 25), _LABEL)
    return best[np.argsort(sequence)]


def scan_tiles(ordered: BySize, queries: Codes, k: int) -> NDArray[np.int32]:
    by_size, ids = ordered.histories, ordered.ids
    width, customers = len(ordered.buyer_counts), len(by_size)

    # With 64 rows for each product in an average history, shared rows seldom add a false hit.
    filled = min(width, max(1024, 64 * len(by_size.items) // customers))
    own = 2 * filled // 5
    row_of = codes(np.arange(width))
    row_of[own:] = own + row_of[: width - own] % (filled - own)
    row_of[ordered.buyer_counts < 2] = filled  # nobody shares these
    row_of, height = codes(row_of * LANE_WORDS), filled + 1  # the last row stays empty
    tiles = -(-customers // LANES)
    spare = np.zeros((tiles * height + 1) * LANE_WORDS, np.uint64)
    bits = spare[-spare.ctypes.data % 64 // 8 :][
        : tiles * height * LANE_WORDS
    ]  # a row per cache line
    rows = row_of[by_size.items]
    run(
        lambda lo, hi: kernels.fill_tiles(by_size.starts, rows, lo, hi, height, bits),
        even_spans(customers, 16 * LANES),
    )
    bits.reshape(tiles, height, LANE_WORDS)[:, filled] = 0
    lowest_ids = np.minimum.reduceat(ids, np.arange(0, customers, LANES))
    smallest = by_size.sizes[::LANES]

    places = ordered.places[queries]
    sequence = np.argsort(places)
    places, best = places[sequence], _empty_heaps(len(queries), k)

    def scan(lo: int, hi: int) -> None:
        asked = by_size.take(places[lo:hi], width)
        starts = running_total(-(-asked.sizes // 8) * 8)
        padded = np.full(starts[-1], filled * LANE_WORDS, np.int32)
        padded[np.arange(len(asked.items)) + (starts - asked.starts)[asked.owners()]] = row_of[
            asked.items
        ]
        # Customers of a like size come first: they raise the bar soonest.
        tile_sequence = codes(
            np.argsort(np.abs(np.log(smallest / np.median(asked.sizes))), kind="stable")
        )
        tables = (
            starts,
            padded,
            by_size.starts,
            by_size.items,
            ids,
            bits,
            tile_sequence,
            lowest_ids,
        )
        kernels.scan_tiles(places[lo:hi], *tables, width, k, best[lo:hi].ravel())

    work = running_total(by_size.sizes[places] + _TILE_COST)
    # A task is long enough to pay for fetching every tile, and short enough for Ctrl-C.
    share = min(work[-1] / (4 * thread_count()), 200 * height, 5e8 / (tiles + _CHECK_COST * k))
    run(scan, weighted_spans(work, max(share, 1)), _LABEL)
    return best[np.argsort(sequence)]
