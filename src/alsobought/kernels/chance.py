"""What chance would give a rule: its expected count, Poisson tails, and bounds on a count."""

from math import exp, expm1, lgamma, log, sqrt

from alsobought.kernels.jit import Codes, Floats, Longs, OutFloats, at, helper, kernel

# The columns that describe a class of basket sizes. With p the share of its orders that hold a
# product, SPREAD is the sum of p (1 - p) over all products, and TYPICAL is the mean of p (1 - p)
# weighted by itself.
ORDERS, LARGEST, MEAN_SIZE, SIZE_VARIANCE, SPREAD, TYPICAL = range(6)
CLASS_COLUMNS = 6
_SECOND_ORDER = 3.0


@helper
def _absences(
    items: Codes, lo: int, hi: int, counts: Codes, classes: int, c: int, per_order: float
) -> tuple[float, float]:
    """Return the sums of 1 - p and of p (1 - p) over a side's products, in one class."""
    absent = spread = 0.0
    for i in range(lo, hi):
        share = counts[at(items[at(i)] * classes + c)] * per_order
        absent += 1 - share
        spread += share * (1 - share)
    return absent, spread


@kernel
def expected_counts(
    left: Codes,
    right: Codes,
    starts: Longs,
    items: Codes,
    counts: Codes,
    table: Floats,
    means: OutFloats,
    variances: OutFloats,
    errors: OutFloats,
) -> None:
    """Write the mean and variance of the orders that two unrelated sides would share.

    A side is a row of `items`, and the first rows are the single products. `counts` has each
    side's orders in each class of basket sizes, and `table` describes the classes.

    Within a class the sides would be independent, except that one takes up room that the other
    could have had. That correction is Hajek's approximation for samples of a fixed size (Annals
    of Mathematical Statistics, 1964), with a denominator that is exact for equally popular
    products. For a pair of rare products in baskets of size s it comes to (s - 1) / s.

    Where a few products fill the class the approximation is off, by a part of the correction
    that grows with their dominance. `errors` gets an allowance for that. Its factor is set by
    shuffled shops with as few as eight products.

    Costs the classes times a rule's products.
    """
    classes = len(table) // CLASS_COLUMNS
    for rule in range(len(means)):
        a, b = left[rule], right[rule]
        size_a, size_b = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
        smaller, mean, variance, error = min(size_a, size_b), 0.0, 0.0, 0.0
        for c in range(classes):
            count_a, count_b = counts[at(a * classes + c)], counts[at(b * classes + c)]
            row = c * CLASS_COLUMNS
            if not count_a or not count_b or table[row + LARGEST] < size_a + size_b:
                continue
            orders, spread = table[row + ORDERS], table[row + SPREAD]
            each = 1 / orders
            share_a, share_b = count_a * each, count_b * each
            both = share_a * share_b
            if spread > 0:
                absent_a, own_a = _absences(
                    items, starts[a], starts[a + 1], counts, classes, c, each
                )
                absent_b, own_b = _absences(
                    items, starts[b], starts[b + 1], counts, classes, c, each
                )
                first_order = min(absent_a * absent_b / spread, 1.0)
                dominance = (size_a + size_b - 1) * table[row + TYPICAL] / spread
                error += orders * both * first_order * min(_SECOND_ORDER * dominance, 1.0)
                # Sizes that vary within the class pull the other way, and bring the sides together.
                crowding = (absent_a * absent_b / smaller) * (
                    1 / (spread - (own_a + own_b) + table[row + TYPICAL])
                    - table[row + SIZE_VARIANCE] / spread**2
                )
                # It overshoots where a few products fill the class, so half of the room that rare
                # products would have is always left.
                size = max(table[row + MEAN_SIZE], float(size_a + size_b))
                crowding = min(crowding, (1 + max(size_a, size_b) / size) / 2)
                both *= 1 - crowding
                for taken in range(1, smaller):
                    both *= max(1 - crowding * size / (size - taken), 0.0)
                variance += (
                    (share_a * (1 - share_a))
                    * (share_b * (1 - share_b))
                    * (orders**2 / (orders - 1))
                )
            mean += orders * min(max(both, share_a + share_b - 1), share_a, share_b)
        means[rule], variances[rule], errors[rule] = mean, variance, error


@kernel
def poisson_tails(counts: Floats, means: Floats, upper: bool, out: OutFloats) -> None:
    """Write the chance of this count or more, or else of fewer. A count need not be whole.

    These are the regularised incomplete gamma functions. Terms are summed away from the mean until
    they vanish, which takes a few standard deviations.
    """
    for i in range(len(out)):
        k, mean = counts[i], means[i]
        if k <= 0 or mean <= 0:
            out[i] = 1.0 if (k <= 0) == upper else 0.0
            continue
        # Downward, the sum leaves out a remainder of less than exp(-mean).
        upward = k > mean or mean < 20
        k = k if upward else k - 1
        scale = exp(k * log(mean) - mean - lgamma(k + 1))
        term = tail = 1.0
        while term > 1e-12 * tail and scale > 0:
            term *= mean / (k + 1) if upward else max(k, 0.0) / mean
            tail += term
            k += 1 if upward else -1
        tail = min(scale * tail, 1.0)
        out[i] = tail if upward == upper else 1 - tail


@kernel
def poisson_bounds(counts: Floats, surprise: float, upper: bool, out: OutFloats) -> None:
    """Write Chernoff's bound on the mean behind each count k, at a risk of exp(-surprise).

    It is k r, where k (r - 1 - ln r) = surprise. Newton's method finds ln r from beyond the root,
    where it converges from one side.
    """
    for i in range(len(out)):
        if counts[i] == 0:
            out[i] = surprise if upper else 0.0
            continue
        if i and counts[i] == counts[i - 1]:
            out[i] = out[i - 1]
            continue
        gap = surprise / counts[i]
        x = log(1 + gap + sqrt(2 * gap)) if upper else -min(gap + sqrt(2 * gap), gap + 1)
        step = 1.0
        while abs(step) > 1e-7:
            slope = expm1(x)
            step = (slope - x - gap) / slope
            x -= step
        out[i] = counts[i] * exp(x)
