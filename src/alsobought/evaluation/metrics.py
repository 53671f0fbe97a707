"""How good lists are, list by list and on average."""

from statistics import NormalDist

import numpy as np

from alsobought.kernels.jit import Floats
from alsobought.orders import Rows

_Z = NormalDist().inv_cdf(0.975)


def measures(lists: Rows, wanted: Rows, n: int) -> dict[str, Floats]:
    """Return each list's precision, recall, NDCG and hit rate. A short list still counts as n.

    >>> ten, one = Rows.repeated(np.arange(10), 1), Rows.singles(np.array([0]))
    >>> {name: each.item() for name, each in measures(ten, one, 10).items()}
    {'precision': 0.1, 'recall': 1.0, 'ndcg': 1.0, 'hit_rate': 1.0}
    """
    found = lists.within(wanted)
    hits = lists.sums(found)
    longest = max(lists.sizes.max(initial=0), wanted.sizes.max(initial=0))
    worth = 1 / np.log2(np.arange(min(n, longest)) + 2)
    gain = np.bincount(lists.owners(), found * worth[lists.places()], len(lists))
    return {
        "precision": hits / n,
        "recall": hits / wanted.sizes,
        "ndcg": gain / worth.cumsum()[np.minimum(wanted.sizes, n) - 1],
        "hit_rate": (hits > 0).astype(np.float64),
    }


def interval(name: str, values: Floats, least: float = 0) -> dict[str, float]:
    """Return the ends of a 95% interval for the mean, from its standard error."""
    reach = _Z * values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.inf
    return {
        f"{name}_low": max(float(values.mean() - reach), least),
        f"{name}_high": min(float(values.mean() + reach), 1.0),
    }
