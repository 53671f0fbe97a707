"""Timing, peak memory, and the report."""

import gc
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl

import alsobought as ab
from benchmarks import shop

# A child's peak starts at its parent's size, so a small go-between starts the real command.
_WATCH = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
"""


@dataclass
class Bench:
    """The inputs that the benchmarks share, made when first needed."""

    scratch: Path
    data: Path | None
    instacart: Path | None
    customers: int

    @cached_property
    def lines(self) -> pl.DataFrame:
        if self.instacart is None:
            lines = shop.generate(self.customers).rechunk()
        else:
            orders = ab.read_orders(self.instacart)
            owners = orders.baskets.owners()
            lines = pl.DataFrame(
                {
                    "order_id": orders.details["order"].gather(owners),
                    "user_id": orders.customers.gather(orders.customer_of[owners]),
                    "product_id": orders.products["product"].gather(orders.baskets.items),
                }
            )
        for name, value in shop.figures(lines).items():
            note(f"{name}: {value:,.0f}, or {value / shop.INSTACART[name]:.2f} of full Instacart")
        return lines

    @cached_property
    def csv(self) -> Path:
        self.lines.write_csv(self.scratch / "shop.csv")
        return self.scratch / "shop.csv"

    def public(self, name: str) -> Path | None:
        if self.data is None:
            note(f"skipped {name}: ALSOBOUGHT_DATA is not set")
        return self.data and self.data / name


def race(*runners: Callable[[], Any], rounds: int = 3) -> list[tuple[float, Any]]:
    """Run each in turn, round after round. Returns each one's median time and last result."""
    times, results = np.zeros((len(runners), rounds)), [None] * len(runners)
    for turn in range(rounds):
        for i, runner in enumerate(runners):
            results[i] = None
            gc.collect()
            start = perf_counter()
            results[i] = runner()
            times[i, turn] = perf_counter() - start
    return [(median(each), result) for each, result in zip(times, results, strict=True)]


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "alsobought", *map(str, arguments), "--quiet"]


def peak_gb(arguments: list[str]) -> float:
    """Return a command's peak resident memory."""
    return int(subprocess.check_output([sys.executable, "-c", _WATCH, *arguments])) / 1e9


def agree(job: str, same: bool) -> None:
    if not same:
        sys.exit(f"The results differ: {job}")


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def row(job: str, ours: str, peer: str = "", theirs: str = "", ratio: str = "") -> None:
    print(f"| {job} | {ours} | {peer} | {theirs} | {ratio} |", flush=True)


def versus(job: str, ours: float, peer: str, theirs: float) -> None:
    row(job, f"{ours:.3g} s", peer, f"{theirs:.3g} s", f"{theirs / ours:.2f}x")
