"""Run the benchmarks, check that results agree, and print a Markdown table."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

import alsobought as ab
from benchmarks import shop
from benchmarks.harness import Bench, row

GROUPS = (
    *("startup", "reading", "writing", "pairs", "itemsets", "neighbours"),
    *("recommender", "graph", "service", "evidence", "quality", "shapes"),
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("groups", nargs="*", help=f"spark, or by default all of {', '.join(GROUPS)}")
parser.add_argument(
    "--instacart", type=Path, help="a real Instacart folder, in place of the synthetic shop"
)
parser.add_argument(
    "--customers", type=int, default=shop.CUSTOMERS, help="the synthetic shop's size"
)
arguments = parser.parse_args()

for job in (ab.association_rules, ab.frequent_itemsets, ab.collaborative_filtering):
    job(ab.sample_shop(customers=50))  # loading the kernels is timed under "startup"
with tempfile.TemporaryDirectory() as scratch:
    data = os.environ.get("ALSOBOUGHT_DATA")
    bench = Bench(
        Path(scratch), Path(data) if data else None, arguments.instacart, arguments.customers
    )
    row("Job", "alsobought", "Peer", "Peer's time", "Peer's time / ours")
    row(*["---"] * 5)
    for group in arguments.groups or GROUPS:
        import_module(f"benchmarks.{group}").run(bench)
