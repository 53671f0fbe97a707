"""Loading a graph, and one customer's recommendations in Cypher beside the kernel."""

import os
from pathlib import Path
from statistics import median
from time import perf_counter
from unittest.mock import patch

import alsobought as ab
from alsobought import graph
from benchmarks.harness import Bench, agree, command, peak_gb, race, row
from tests import bolt_server


def run(bench: Bench) -> None:
    if folder := bench.public("instacart_1689"):
        sample(folder, bench.scratch)
    full_size(bench.csv, bench.scratch)


def sample(folder: Path, scratch: Path) -> None:
    orders, path = ab.read_orders(folder), scratch / "sample.graph"
    [(seconds, _)] = race(lambda: graph.load(orders, path))
    row("instacart_1689: load into a file", f"{seconds:.2g} s")
    _one_customer("instacart_1689, opening the file each time", orders, path, 100)
    with graph.connect(path) as shop:
        _one_customer("instacart_1689, file kept open", orders, shop, 100)
        (ours, offers), (kernel, expected) = race(
            lambda: graph.recommend(shop), lambda: ab.collaborative_filtering(orders), rounds=1
        )
    agree("recommendations for everyone", offers.equals(expected))
    row("instacart_1689: every customer in Cypher", f"{ours:.3g} s", "kernel", f"{kernel:.2g} s")

    with bolt_server.running(scratch) as server, patch.dict(os.environ, server.login):
        name = server.new_database()
        [(seconds, counts)] = race(
            lambda: graph.load(orders, server.address, database=name), rounds=1
        )
        edges = counts.filter(kind="relationship")["count"].sum()
        row(
            "instacart_1689: load over Bolt into ArcadeDB, just started",
            f"{seconds:.3g} s, or {edges / seconds:,.0f} relationships a second",
        )
        with graph.connect(server.address, database=name) as shop:
            _one_customer("instacart_1689, over Bolt", orders, shop, 30)


def full_size(csv: Path, scratch: Path) -> None:
    path = scratch / "shop.graph"
    [(seconds, peak)] = race(lambda: peak_gb(command("graph", "load", csv, "--to", path)), rounds=1)
    row(
        "Full size: CSV into a file, whole process",
        f"{seconds:.0f} s, {peak:.1f} GB; the file has {path.stat().st_size / 1e9:.1f} GB",
    )
    with graph.connect(path) as shop:
        _one_customer("full size, file kept open", ab.read_orders(csv), shop, 20)


def _one_customer(where: str, orders: ab.Orders, target: object, count: int) -> None:
    ours, kernel = [], []
    for customer in orders.customers.sample(min(count, len(orders.customers)), seed=0):
        start = perf_counter()
        offers = graph.recommend(target, customers=customer)
        between = perf_counter()
        expected = ab.collaborative_filtering(orders, customers=customer)
        ours.append(1000 * (between - start))
        kernel.append(1000 * (perf_counter() - between))
        agree(f"customer {customer}, {where}", offers.equals(expected))
    row(
        f"One customer in Cypher: {where}",
        f"median {median(ours):.3g} ms, slowest {max(ours):.0f} ms",
        "kernel",
        f"median {median(kernel):.2g} ms",
    )
