"""Ten exact Jaccard neighbours for every customer, and the recommendations that follow."""

import numpy as np
import similaripy
from scipy import sparse

import alsobought as ab
from alsobought.neighbours.fallback import mining_on_demand
from alsobought.neighbours.recommendations import Request
from alsobought.neighbours.search import nearest
from alsobought.orders.rows import codes
from benchmarks import bounds
from benchmarks.harness import Bench, agree, command, peak_gb, race, row, versus

K = 10


def run(bench: Bench) -> None:
    lines = bench.lines
    [(ours, table)] = race(lambda: ab.similar_customers(lines, k=K))

    def peer() -> sparse.csr_array:
        users, products = (
            lines[name].rank("dense").to_numpy() - 1 for name in ("user_id", "product_id")
        )
        matrix = sparse.csr_array((np.ones(len(users), np.float32), (users, products)))
        matrix.data[:] = 1
        return similaripy.jaccard(matrix, k=K + 1, binary=True, verbose=False, format_output="csr")

    [(theirs, found)] = race(peer, rounds=1)
    # The peer counts each customer as their own neighbour, and breaks ties in its own way.
    expected = [
        np.sort(each[each > 0])[-2::-1] for each in np.split(found.data, found.indptr[1:-1])
    ]
    agree("neighbours", np.allclose(table["jaccard"], np.concatenate(expected), atol=1e-6))
    versus("Ten neighbours for every customer", ours, "similaripy", theirs)
    bounds.neighbour_floor(ab.read_orders(lines), table, ours)
    bounds.without_avx512(bench, "Neighbours", "ab.similar_customers(lines)", "similaripy", theirs)
    row(
        "The same from the CSV, whole process",
        f"{peak_gb(command('neighbours', bench.csv, '-o', bench.scratch / 'near.parquet')):.2f} GB",
    )

    orders = ab.read_orders(lines)
    everyone = codes(np.arange(len(orders.customers)))
    near = nearest(orders.histories, orders.width, everyone, K).rows
    request = Request.of(orders, None, None, 10)
    rules = mining_on_demand(orders, request.ranks)
    [(voting, _)] = race(
        lambda: request.table(orders.histories, orders.customers, everyone, near, rules)
    )
    row(
        "Recommendations for all, given the neighbours",
        f"{voting:.3g} s, or {voting / ours:.0%} of the neighbours' time",
    )
