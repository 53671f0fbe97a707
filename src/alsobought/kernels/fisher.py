"""Fisher's exact test, one-sided."""

from math import exp, lgamma

from alsobought.kernels.jit import Floats, OutFloats, helper, kernel


@helper
def _log_ways(n: float, k: float) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


@kernel
def upper_tails(both: Floats, left: Floats, right: Floats, total: float, out: OutFloats) -> None:
    """Write the chance that two unrelated sides would share at least this many orders.

    It sums the hypergeometric terms away from the mean until they vanish, which takes a few
    standard deviations. Below the mean it sums the other tail and takes that from one.
    """
    for i in range(len(out)):
        k, n = both[i], total
        a, b = left[i], right[i]
        if k <= max(0.0, a + b - n):
            out[i] = 1.0
            continue
        below = k * n <= a * b
        if below:
            k, b = a - k + 1, n - b
        scale = exp(_log_ways(b, k) + _log_ways(n - b, a - k) - _log_ways(n, a))
        term = tail = 1.0
        while term > 1e-15 * tail and scale > 0:
            term *= (a - k) * (b - k) / ((k + 1) * (n - a - b + k + 1))
            tail += term
            k += 1
        out[i] = 1 - scale * tail if below else min(scale * tail, 1.0)
