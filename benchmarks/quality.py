"""Recall@10 of the default model beside ALS, item-kNN and TIFU-KNN, on the same splits.

Each peer is tried with several settings, and keeps whichever does best on the held-out orders.
That favours the peers: our model has one setting, chosen on earlier orders.
"""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from scipy import sparse
from threadpoolctl import threadpool_limits

import alsobought as ab
from alsobought.evaluation.comparison import answer
from alsobought.evaluation.metrics import measures
from alsobought.evaluation.splits import TASKS, Task, split
from alsobought.orders import Orders, Rows
from alsobought.recommender.timeline import Timeline
from benchmarks.harness import Bench

N = 10
SPLITS = (
    ("instacart_1689", None),
    ("tafeng.csv.gz", None),
    ("online_retail.csv.gz", None),
    ("online_retail.csv.gz", "2011-10-31"),
)
# Given customers and their carts, returns a score for every product.
Scorer = Callable[[np.ndarray, sparse.csr_matrix], np.ndarray]


def run(bench: Bench) -> None:
    print("\n| Data | Task | " + " | ".join([*OURS, *PEERS]) + " |")
    print("| --- " * (2 + len(OURS) + len(PEERS)) + "|")
    for name, split_at in SPLITS:
        if not (path := bench.public(name)):
            continue
        trial = split(ab.read_orders(path), split_at)
        tasks = [Task.of(task, trial) for task in TASKS]
        columns = []
        for method in OURS:
            model = ab.fit(trial.known, method=method)
            columns.append([recall(answer(task, model, N), task) for task in tasks])
        with threadpool_limits(1, "blas"):
            for peer in PEERS.values():
                tries = [
                    [recall(top(scorer, task, trial.known), task) for task in tasks]
                    for scorer in peer(trial.known)
                ]
                columns.append(np.max(tries, axis=0))
        label = name.partition(".")[0] + f", split at {split_at}" * bool(split_at)
        for task, *values in zip(tasks, *columns, strict=True):
            print(f"| {label} | {task.name} | " + " | ".join(f"{v:.4f}" for v in values) + " |")


def recall(lists: Rows, task: Task) -> float:
    return measures(lists, task.wanted, N)["recall"].mean()


def matrix(rows: Rows, width: int) -> sparse.csr_matrix:
    ones = np.ones(len(rows.items), np.float32)
    return sparse.csr_matrix((ones, (rows.owners(), rows.items)), (len(rows), width))


def top(scorer: Scorer, task: Task, orders: Orders) -> Rows:
    carts, own = matrix(task.carts, orders.width), matrix(orders.histories, orders.width)
    best = []
    for lo in range(0, len(task.customers), 1000):
        customers, cart = task.customers[lo : lo + 1000], carts[lo : lo + 1000]
        scores = np.array(scorer(customers, cart), np.float32)
        scores[(cart + own[customers] if TASKS[task.name] == "new" else cart).nonzero()] = -np.inf
        best.append(np.argpartition(-scores, N, axis=1)[:, :N])
    return Rows.from_sizes(np.full(len(task.customers), N), np.concatenate(best).ravel())


def purchases(orders: Orders, weights: np.ndarray | None = None) -> sparse.csr_matrix:
    """Add up each customer's baskets."""
    named = np.flatnonzero(orders.customer_of >= 0)
    weights = np.ones(len(named)) if weights is None else weights
    shape = (len(orders.customers), len(orders))
    placed = sparse.csr_matrix((weights, (orders.customer_of[named], named)), shape, np.float32)
    return placed @ matrix(orders.baskets, orders.width)


def als(orders: Orders) -> Iterator[Scorer]:
    counts = purchases(orders)
    for factors, alpha, ridge in ((16, 2, 20), (64, 5, 50), (192, 10, 100)):
        model = AlternatingLeastSquares(factors, ridge, alpha, iterations=12, random_state=0)
        model.fit(counts, show_progress=False)

        def score(customers: np.ndarray, carts: sparse.csr_matrix, model=model) -> np.ndarray:
            people = model.user_factors[customers]
            if carts.nnz:
                people = model.recalculate_user(customers, counts[customers] + 5 * carts)
            return people @ model.item_factors.T

        yield score


def item_knn(orders: Orders) -> Iterator[Scorer]:
    counts = purchases(orders).sqrt()
    for model in (CosineRecommender(20), CosineRecommender(300), BM25Recommender(300, B=0.5)):
        with warnings.catch_warnings(action="ignore"):  # about a matrix that it makes itself
            model.fit(counts.astype(np.float64), show_progress=False)
        yield lambda who, carts, links=model.similarity: (
            (counts[who] + 5 * carts) @ links
        ).toarray()


def tifu_knn(orders: Orders) -> Iterator[Scorer]:
    """Hu, He, Gao and Zhang, 2020: decayed baskets in decayed groups, mixed with neighbours'."""
    visits = Timeline.of(orders).visits
    placed = np.repeat(np.diff(visits), np.diff(visits))
    back = np.repeat(visits[1:], np.diff(visits)) - 1 - np.arange(visits[-1])
    groups = np.minimum(placed, 7)
    group = back * groups // placed
    first, after = (-(-(group + step) * placed // groups) for step in (0, 1))
    tastes = purchases(orders, 0.9 ** (back - first) / (after - first) * 0.7**group / groups)
    lengths = np.asarray(tastes.power(2).sum(axis=1)).ravel()
    for k in (300, 900):
        near = []
        for lo in range(0, len(lengths), 1000):
            distances = lengths - 2 * (tastes[lo : lo + 1000] @ tastes.T).toarray()
            distances[np.arange(len(distances)), lo + np.arange(len(distances))] = np.inf
            near.append(np.argpartition(distances, k, axis=1)[:, :k])
        chosen = Rows.from_sizes(np.full(len(lengths), k), np.concatenate(near).ravel())
        others = (matrix(chosen, len(lengths)) @ tastes).toarray() / k
        for own in (0.3, 0.7, 0.9):
            yield lambda who, _, a=own, near=others: a * tastes[who].toarray() + (1 - a) * near[who]


OURS = ("ranker", "top_sellers", "favourites", "rules", "neighbours", "ease")
PEERS = {"ALS": als, "item-kNN": item_knn, "TIFU-KNN": tifu_knn}
