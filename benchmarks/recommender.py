"""Fit the default model on the full-size shop, and time what users do with it."""

import sys
from time import perf_counter

import numpy as np

import alsobought as ab
from benchmarks.harness import Bench, agree, command, peak_gb, race, row

CALLS = 5000


def run(bench: Bench) -> None:
    ab.fit(ab.sample_shop()).warm()  # compiling is timed under "startup"
    path = bench.scratch / "shop.model"
    fitting = command("fit", bench.csv, "-o", path)
    [(seconds, peak)] = race(lambda: peak_gb(fitting), rounds=1)
    size = path.stat().st_size / 1e6
    row("Fit the ranker from the CSV, whole process", f"{seconds:.3g} s, {peak:.2f} GB")
    [(seconds, model)] = race(lambda: ab.load(path))
    row(f"Load and check the model, of {size:.0f} MB", f"{seconds:.2g} s")
    [(seconds, everyone)] = race(model.recommend_all, rounds=1)
    row("Everyone's lists", f"{seconds:.3g} s")
    someone = everyone["customer"][-1]
    agree("one list and all lists", model.recommend(someone).equals(everyone.tail(10)))
    time_calls(model)


def time_calls(model: ab.Model) -> None:
    """Ask for random customers, each with up to twelve products of a real order in the cart."""
    orders, rng = model.orders, np.random.default_rng(0)
    ids = orders.products["product"].to_numpy()
    customers = orders.customers.sample(CALLS, with_replacement=True, seed=0).to_list()
    carts = [ids[orders.baskets[i][:12]].tolist() for i in rng.integers(len(orders), size=CALLS)]
    model.warm()
    for call, kind in ((model.recommend, "new"), (model.recommend, "any"), (model.answer, "new")):
        times = []
        for customer, cart in zip(customers, carts, strict=True):
            start = perf_counter()
            call(customer, cart, kind=kind)
            times.append(1000 * (perf_counter() - start))
        median, slow = np.percentile(times, [50, 99])
        job = f"One `{call.__name__}` call, kind {kind}"
        row(job, f"median {median:.2f} ms, p99 {slow:.2f} ms")


if __name__ == "__main__":
    time_calls(ab.load(sys.argv[1]))
