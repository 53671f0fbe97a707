"""The count that a rule would have if products fell at random into baskets of these sizes."""

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels import chance as kernels
from alsobought.kernels.jit import Codes, Floats, Longs
from alsobought.mining.pool import Pool
from alsobought.mining.tallies import size_classes
from alsobought.orders import Rows
from alsobought.orders.rows import codes, renumbering
from alsobought.runtime.parallel import even_spans, run

# Products that lean toward large baskets may be expected to meet this much more than sizes explain.
_LEEWAY = 2


def expected_counts(
    pool: Pool, sides: Rows, side_counts: Codes, left: Codes, right: Codes
) -> tuple[Floats, Floats, Floats]:
    """Return the mean, the variance and the mean's own error, for rules between rows of `sides`.

    Each class of basket sizes is taken apart, with each side as common as it really is there. That
    needs no model of how a product's sales grow with the basket. But a strong bundle makes its own
    class: if most two-product orders are gin and tonic, the class says that this is no surprise.
    So the estimate is kept between no effect of size and twice the effect of proportional growth.
    """
    means, variances, errors = _within_classes(pool, sides, left, right)
    independent = side_counts[left] * side_counts[right].astype(np.float64) / pool.total
    effect = _size_effect(pool.sizes, sides.sizes[left], sides.sizes[right])
    low = independent * np.minimum(effect, 1)
    high = independent * np.maximum(effect, 1) * _LEEWAY
    kept = np.clip(means, low, high)
    variances = np.where(kept == means, np.minimum(variances, kept), kept)
    return kept, variances, np.minimum(errors, kept)


def _within_classes(pool: Pool, sides: Rows, left: Codes, right: Codes) -> Floats:
    # The kernel's table has every product that was sold, and then the sides of several products.
    sold = pool.sales > 0
    products, row_of_product = np.flatnonzero(sold), renumbering(sold)
    larger = np.flatnonzero(sides.sizes > 1)
    sets = Rows.stacked([Rows.singles(products), sides.at(larger)])
    rows = row_of_product[sides.items[sides.starts[:-1]]]
    rows[larger] = len(products) + np.arange(len(larger))
    counts = pool.count_sets(sets, by_size=True)
    table = _describe_classes(pool.sizes, counts[:, : len(products)])
    tables = (sets.starts, row_of_product[sets.items], codes(counts.T).ravel(), table.ravel())
    out = np.empty((3, len(left)))

    def work(lo: int, hi: int) -> None:
        a, b = rows[left[lo:hi]], rows[right[lo:hi]]
        kernels.expected_counts(a, b, *tables, *out[:, lo:hi])

    run(work, even_spans(len(left), 1 << 14))
    return out


def _describe_classes(sizes: Longs, product_counts: NDArray[np.int32]) -> Floats:
    table, class_of = np.zeros((len(product_counts), kernels.CLASS_COLUMNS)), size_classes(sizes)
    for c, (row, counts) in enumerate(zip(table, product_counts, strict=True)):
        own = np.flatnonzero((class_of == c) & (sizes > 0))
        row[kernels.ORDERS], row[kernels.LARGEST] = sizes[own].sum(), own[-1]
        row[kernels.MEAN_SIZE] = mean = (own * sizes[own]).sum() / row[kernels.ORDERS]
        row[kernels.SIZE_VARIANCE] = ((own - mean) ** 2 * sizes[own]).sum() / row[kernels.ORDERS]
        shares = counts[counts > 0] / row[kernels.ORDERS]
        spreads = shares * (1 - shares)
        if total := spreads.sum():
            row[kernels.SPREAD], row[kernels.TYPICAL] = total, (spreads**2).sum() / total
    return table


def _size_effect(sizes: Longs, left_sizes: Codes, right_sizes: Codes) -> Floats:
    """Return the lift of unrelated sides, if each place in each basket were filled at random.

    A basket of size s then holds a set of k products in proportion to s (s - 1) ... (s - k + 1).
    """
    size = np.flatnonzero(sizes)
    weights, moments = sizes[size] / sizes.sum(), [1.0]
    for k in range((left_sizes + right_sizes).max()):
        weights = weights * (size - k) / size[-1]  # scaled, so that it cannot overflow
        moments.append(weights.sum())
    by_size = np.array(moments)
    effect: Floats = by_size[left_sizes + right_sizes] / (
        by_size[left_sizes] * by_size[right_sizes]
    )
    return effect
