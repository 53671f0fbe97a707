"""What the machine allows the two headline kernels, and their speed without AVX-512."""

import os
import platform
import subprocess
import sys
from collections.abc import Callable

import numpy as np
import polars as pl

from alsobought.kernels.grouping import count_keys
from alsobought.kernels.intrinsics import LANES
from alsobought.orders import Orders
from alsobought.runtime.parallel import even_spans, run, thread_count
from benchmarks.harness import Bench, race, row, versus

_AGAIN = """
import sys, polars as pl, alsobought as ab
from benchmarks.harness import race
lines = pl.read_csv(sys.argv[1]).rechunk()
frame = lines.to_pandas()
print(race(lambda: {call})[0][0])
"""


def without_avx512(bench: Bench, job: str, call: str, peer: str, theirs: float) -> None:
    """Time a call in a process whose kernels are compiled for a Haswell."""
    if platform.machine() == "x86_64":
        # Without the empty list of features, Numba adds those of the real processor.
        env = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
        script = _AGAIN.format(call=call)
        ours = float(subprocess.check_output([sys.executable, "-c", script, bench.csv], env=env))
        versus(f"{job}, without AVX-512", ours, peer, theirs)


def _rate(step: Callable[[], object], amount: int, times: int) -> float:
    """Return how much a second all cores get through, when each repeats a step of that amount."""
    spans = even_spans(thread_count(), 1)
    [(seconds, _)] = race(lambda: run(lambda *_: [step() for _ in range(times)], spans))
    return amount * times * len(spans) / seconds


def pair_floor(lines: pl.DataFrame, least: float, ours: float) -> None:
    """Any pair count must read the table once, and add one to a counter for each pair in it."""
    frequent = lines.filter(pl.len().over("product_id") >= least)
    sizes = frequent.group_by("order_id").len()["len"].cast(pl.Int64)
    pairs, column = (sizes * (sizes - 1) // 2).sum(), lines["product_id"].to_numpy()
    keys = np.random.default_rng(0).integers(0, 4096, 1 << 20, np.int16)
    adding = _rate(lambda: count_keys(keys, np.zeros(4097, np.int32)), len(keys), 100)
    reading = _rate(column.max, column.nbytes, 3)
    floor = pairs / adding + lines.estimated_size() / reading
    row(
        f"Floor: {pairs / 1e6:.0f}M counts at {adding / 1e9:.1f}G a second, and the table read once"
        f" at {reading / 1e9:.0f} GB a second",
        f"{floor:.2g} s; ours is {ours / floor:.1f} times that",
    )


def neighbour_floor(orders: Orders, found: pl.DataFrame, ours: float) -> None:
    """The search loads a bit for each own product and each customer whom size cannot rule out."""
    sizes = orders.histories.sizes
    bars = found.group_by("customer").agg(pl.col("jaccard").min())
    bar = orders.customers.replace_strict(
        bars["customer"], bars["jaccard"], default=1e-9
    ).to_numpy()
    ordered = np.sort(sizes)
    rivals = ordered.searchsorted(sizes / bar, "right") - ordered.searchsorted(sizes * bar)
    loaded = int((sizes * -(-rivals // LANES)).sum()) * LANES // 8
    cached = np.ones(1 << 16, np.int64)
    repeated = np.broadcast_to(cached, (1000, len(cached)))
    loading = _rate(repeated.max, repeated.size * 8, 10)
    row(
        f"Floor: {loaded / 1e9:.0f} GB of bit rows from the second-level cache, at "
        f"{loading / 1e9:.0f} GB a second",
        f"{loaded / loading:.2g} s; ours is {ours * loading / loaded:.1f} times that",
    )
