"""Run the methods side by side on held-out orders."""

from collections.abc import Iterable
from datetime import date
from typing import Any, Unpack

import numpy as np
import polars as pl

from alsobought.errors import InputError, check_choice, check_whole, counted
from alsobought.evaluation.metrics import interval, measures
from alsobought.evaluation.splits import TASKS, Task, split
from alsobought.neighbours.search import check_rows
from alsobought.orders import Rows
from alsobought.orders.ids import as_list
from alsobought.reading import ReadOptions, read_orders
from alsobought.recommender import Model
from alsobought.recommender.fitting import fitted, neighbours_needed, workable
from alsobought.recommender.lists import make_lists
from alsobought.recommender.methods import METHODS
from alsobought.recommender.queries import Queries
from alsobought.recommender.statistics import Statistics
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log

_MOST = (1 << 31) - 1  # more products or customers than a shop can have


@public
def evaluate(
    data: Any,
    *,
    methods: str | Iterable[str] | None = None,
    tasks: str | Iterable[str] | None = None,
    n: int = 10,
    k: int | Iterable[int] = 10,
    split_at: date | str | None = None,
    exclude: Any = None,
    **options: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Hold out whole orders, and measure how well each method's n products foresee them.

    The tasks are `new`, `next` and `cart`. Several values of `k` give the neighbour method a row
    for each. Each mean has a 95% interval, and `gain` is the paired difference in recall from
    `baseline`, the best method but the ranker. Products in `exclude` are neither offered nor to be
    found. `data` and any further options are those of `read_orders`.

    >>> lines = {"order": [1, 2, 3], "customer": ["ann", "ann", "bo"], "product": ["tea"] * 3}
    >>> evaluate(lines, methods="favourites", tasks="next").select("precision", "recall").rows()
    [(0.1, 1.0)]
    """
    chosen, asked, sweep = _several(methods, METHODS), _several(tasks, TASKS), _several(k, [10])
    for name, values, choices in (("method", chosen, METHODS), ("task", asked, TASKS)):
        for value in values:
            check_choice(name, value, choices)
    for name, value in (("n", n), *(("k", each) for each in sweep)):
        check_whole(name, value)
    n, sweep = min(n, _MOST), [min(int(each), _MOST) for each in sweep]
    trial = split(read_orders(data, exclude=exclude, **options), split_at, exclude)
    check_rows(len(trial), min(n, trial.known.width), "n")

    chosen = [workable(method, trial.known) for method in chosen]
    chosen = list(dict.fromkeys(["top_sellers"] * (chosen == ["ranker"]) + chosen))
    depth = max(neighbours_needed(method, max(sweep), trial.known) for method in chosen)
    known = Statistics(trial.known, depth, trial.customers)
    models = [
        fitted(known, method, each)
        for method in chosen
        for each in (sweep if method == "neighbours" else sweep[:1])
    ]
    rows = []
    for task in (Task.of(name, trial) for name in asked):
        if len(task.customers):
            log.info("Task %s: %s.", task.name, counted(len(task.customers), "order"))
            rows += _compare(task, models, n)
        else:
            log.info("Task %s is left out: no held-out order leaves anything to find.", task.name)
    if not rows:
        raise InputError("No held-out order suits that task. Try the task next, or more orders.")
    return pl.DataFrame(rows, schema_overrides={"k": pl.Int64})


def _several(given: Any, default: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(as_list(given) or default))


def answer(task: Task, model: Model, n: int) -> Rows:
    """Return the model's list for each of the task's requests."""
    asked = Queries(model.known, task.customers, task.carts, TASKS[task.name], model.known.ranks)
    return make_lists(asked, METHODS[model.method], model.settings, n).products


def _compare(task: Task, models: list[Model], n: int) -> list[dict[str, Any]]:
    results = []
    for model in models:
        lists = answer(task, model, n)
        coverage = len(np.unique(lists.items)) / model.orders.width
        results.append((model, measures(lists, task.wanted, n), coverage))
    simple = (result for result in results if result[0].method != "ranker")
    # On new products `favourites` only repeats its fallback, which should get the credit.
    baseline, bar, _ = max(
        simple,
        key=lambda each: (
            each[1]["recall"].mean(),
            each[0].method != "favourites" or task.name == "next",
        ),
    )
    rows = []
    for model, scores, coverage in results:
        gain = scores["recall"] - bar["recall"]
        row: dict[str, Any] = {"task": task.name, "method": model.method}
        row |= {name: float(values.mean()) for name, values in scores.items()}
        row |= {
            "coverage": coverage,
            "k": model.settings.k if model.method == "neighbours" else None,
        }
        row |= {"orders": len(gain), "baseline": baseline.method, "gain": float(gain.mean())}
        row |= interval("gain", gain, -1)
        for name, values in scores.items():
            row |= interval(name, values)
        rows.append(row)
    return rows
