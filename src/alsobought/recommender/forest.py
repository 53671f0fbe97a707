"""Boosted trees: grown by LightGBM, and kept as plain arrays that our own kernel scores."""

from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.errors import MissingExtraError, option
from alsobought.kernels.forest import LEAVES, predict
from alsobought.kernels.jit import Codes, Flags, Longs, OutSingles, Singles
from alsobought.orders.rows import NO_CODES, codes, running_total

_TREES = 220
_SETTINGS = {
    "objective": "binary",
    "num_leaves": 24,
    "learning_rate": 0.045,
    "min_data_in_leaf": 200,
    "lambda_l2": 50,
    "feature_fraction": 0.25,
    "max_bin": 63,
    "use_missing": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,  # forests grow side by side instead
    "verbose": -1,
}


@dataclass(frozen=True)
class Forest:
    """Tree `t` has the splits from `starts[t]` to `starts[t + 1]`, and `LEAVES` values."""

    starts: Longs
    features: Codes
    thresholds: Singles
    left_leaves: Codes
    leaf_values: Singles

    @staticmethod
    def of(booster: Any) -> "Forest":
        trees = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
        splits: list[list[tuple[int, float, int]]] = [[] for _ in trees]
        values = np.zeros((len(trees), LEAVES), np.float32)

        def visit(tree: int, node: dict[str, Any], first: int) -> int:
            """Number the node's leaves from `first`, and return the next number."""
            if "leaf_value" in node:
                values[tree, first] = node["leaf_value"]
                return first + 1
            middle = visit(tree, node["left_child"], first)
            left = (1 << middle) - (1 << first)
            splits[tree].append((node["split_feature"], node["threshold"], left))
            return visit(tree, node["right_child"], middle)

        for tree, root in enumerate(trees):
            visit(tree, root, 0)
        features, exact, left = (
            np.array([each for tree in splits for each in tree]).reshape(-1, 3).T
        )
        rounded = exact.astype(np.float32)
        thresholds = np.where(rounded > exact, np.nextafter(rounded, np.float32("-inf")), rounded)
        starts = running_total(np.array([len(tree) for tree in splits]))
        return Forest(starts, codes(features), thresholds, codes(left), values.ravel())

    def score(self, columns: Singles, rows: NDArray[np.int64], out: OutSingles) -> None:
        """Write the log-odds of these rows of `columns` to the same places in `out`."""
        if len(rows):
            splits = (self.starts, self.features, self.thresholds, self.left_leaves)
            predict(columns.ravel(), rows, *splits, self.leaf_values, out)


def grow(rows: Singles, bought: Flags, weights: Singles, offset: float, stop: Event) -> Forest:
    """Fit the log-odds that a row is bought, plus `offset`. Any thread count gives the same."""
    if bought.all() or not bought.any():
        values = np.full(LEAVES, 9 if bought.any() else -9, np.float32)
        return Forest(np.zeros(2, np.int64), NO_CODES, values[:0], NO_CODES, values)
    try:
        import lightgbm
    except OSError as error:
        raise MissingExtraError(
            f"LightGBM cannot start: {error}. Install OpenMP (apt install libgomp1, or brew "
            f"install libomp), or give {option('method', 'ease')}."
        ) from None

    def checkpoint(_: object) -> None:
        if stop.is_set():
            raise InterruptedError

    lessons = lightgbm.Dataset(rows, bought, weight=weights, params=_SETTINGS)
    forest = Forest.of(lightgbm.train(_SETTINGS, lessons, _TREES, callbacks=[checkpoint]))
    forest.leaf_values[:LEAVES] += offset
    return forest
