"""The definitions, written as plainly as possible. The kernels are checked against these."""

from collections import Counter
from fractions import Fraction
from itertools import combinations


def subsets(items, smallest=1, largest=None):
    items = sorted(items)
    for size in range(smallest, min(largest or len(items), len(items)) + 1):
        yield from combinations(items, size)


def itemsets(baskets, min_count, kind="all", min_size=1, max_size=None):
    counts = Counter()
    for basket, times in Counter(map(frozenset, baskets)).items():
        for subset in subsets(basket, 1, max_size if kind == "all" else None):
            counts[subset] += times
    frequent = {items: count for items, count in counts.items() if count >= min_count}
    products = {product for items in frequent for product in items}

    def wanted(items, count):
        if kind == "all":
            return True
        above = [counts[tuple(sorted({*items, extra}))] for extra in products - set(items)]
        return max(above, default=0) < (count if kind == "closed" else min_count)

    found = [
        (list(items), count)
        for items, count in frequent.items()
        if min_size <= len(items) <= (max_size or len(items)) and wanted(items, count)
    ]
    return sorted(found)


def rules(baskets, min_count, max_size=2, max_consequents=1):
    """Map (left, right) to the counts of both, the left and the right."""
    counts = {tuple(items): n for items, n in itemsets(baskets, min_count, max_size=max_size)}
    return {
        (left, right): (count, counts[left], counts[right])
        for items, count in counts.items()
        for right in subsets(items, 1, max_consequents)
        if (left := tuple(item for item in items if item not in right))
    }


def histories(orders):
    """Orders are (customer, basket) pairs, and the customer may be None."""
    found = {}
    for customer, basket in orders:
        if customer is not None:
            found.setdefault(customer, set()).update(basket)
    return found


def neighbours(histories, customer, k):
    mine = histories.get(customer, set())
    others = [
        (other, len(mine & theirs), len(mine | theirs))
        for other, theirs in histories.items()
        if other != customer and mine & theirs
    ]
    return sorted(others, key=lambda each: (-Fraction(each[1], each[2]), each[0]))[:k]


def is_habit(orders, products):
    """Say whether one customer placed two or more of these products' orders, and half or more."""
    buyers = [customer for customer, basket in orders if products <= set(basket)]
    most = max(Counter(each for each in buyers if each is not None).values(), default=0)
    return most >= 2 and 2 * most >= len(buyers)


def recommendations(orders, customer, k, n, cart=(), exclude=(), min_neighbours=1):
    everyone, baskets = histories(orders), [set(basket) for _, basket in orders]
    sold = Counter(product for basket in baskets for product in basket)
    mine = everyone.get(customer, set())
    near = neighbours(everyone, customer, k)
    near = near if len(near) >= min_neighbours else []
    confidence = {}
    for seed in (set(cart) & set(sold)) or mine:
        for product, both in Counter(p for b in baskets if seed in b for p in b).items():
            if not is_habit(orders, {seed, product}):
                confidence[product] = max(confidence.get(product, 0), both / sold[seed])
    sources = {
        "neighbours": Counter(product for other, _, _ in near for product in everyone[other]),
        "rules": confidence,
        "top_sellers": {product: count / len(baskets) for product, count in sold.items()},
    }
    offers, barred = [], {*mine, *cart, *exclude}
    for source, scores in sources.items():
        for product in sorted(set(scores) - barred, key=lambda p: (-scores[p], -sold[p], p)):
            offers.append((product, scores[product], source))
        barred.update(scores)
    return offers[:n]
