"""Small jobs as whole processes, where starting up is most of the time."""

import os
import subprocess
import sys
from functools import partial

import polars as pl

import alsobought as ab
from benchmarks.harness import Bench, agree, command, race, row, versus

MLXTEND = """
import csv, sys
import pandas as pd
from mlxtend.frequent_patterns import apriori, association_rules
from mlxtend.preprocessing import TransactionEncoder

encoder = TransactionEncoder()
one_hot = encoder.fit_transform(list(csv.reader(open(sys.argv[1]))))
sets = apriori(pd.DataFrame(one_hot, columns=encoder.columns_), 0.001, use_colnames=True, max_len=2)
association_rules(sets, min_threshold=0).sort_values("lift", ascending=False).to_csv(sys.stdout)
"""


def run(bench: Bench) -> None:
    if path := bench.public("groceries.csv"):
        (ours, rules), (theirs, peer) = race(
            lambda: subprocess.check_output(command("rules", path, "--min-support", 0.001)),
            lambda: subprocess.check_output([sys.executable, "-c", MLXTEND, path]),
            rounds=7,
        )
        lifts = [pl.read_csv(each)["lift"].sort() for each in (rules, peer)]
        agree(
            "groceries", len(lifts[0]) == len(lifts[1]) and (lifts[0] - lifts[1]).abs().max() < 1e-9
        )
        versus(
            "`rules groceries.csv --min-support 0.001`, whole process",
            ours,
            "a script with mlxtend",
            theirs,
        )
    sample = bench.scratch / "sample.csv"
    ab.sample_shop().write_csv(sample)
    for name, *more in (
        ["rules", sample],
        ["rules", sample, "--max-size", 3, "--non-redundant"],
        ["recommend", sample],
        ["fit", sample, "-o", bench.scratch / "sample.model"],
        ["demo"],
    ):
        cold = os.environ | {"NUMBA_CACHE_DIR": str(bench.scratch / f"cache-{name}-{len(more)}")}
        first = partial(
            subprocess.run, command(name, *more), env=cold, capture_output=True, check=True
        )
        [(seconds, _)] = race(first, rounds=1)
        shown = name if name == "fit" else " ".join(map(str, [name, *more[1:]]))
        row(
            f"First run of `{shown}`, with compiling",
            f"{seconds:.3g} s",
        )
