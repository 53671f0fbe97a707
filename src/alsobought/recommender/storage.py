"""What a model file holds: the orders, the statistics that its method reads, and the trees.

Arrays are named after the fields that hold them, so renaming a field changes the format.
"""

import io
from dataclasses import fields, is_dataclass
from pathlib import Path, PurePath
from typing import Any, get_type_hints

import numpy as np
import polars as pl

from alsobought.orders import Orders, Rows, Summary
from alsobought.recommender import container
from alsobought.recommender.container import Arrays
from alsobought.recommender.methods import COMMON_NEEDS, METHODS, Settings
from alsobought.recommender.ranker import Ranker
from alsobought.recommender.statistics import Statistics
from alsobought.writing.atomic import check_destination, replacing

_DETAILS = ("order", "date", "number", "weekday", "hour")


def save(path: Path, method: str, known: Statistics, settings: Settings) -> None:
    orders, arrays = known.orders, Arrays()
    check_destination(path, orders.summary.files)
    tables = {name: getattr(known, name) for name in (*COMMON_NEEDS, *METHODS[method].needs)}
    fees = sorted(orders.summary.fees)
    tables |= {
        "baskets": orders.baskets,
        "customer_of": orders.customer_of,
        "products": orders.products,
        "customers": orders.customers.to_frame(),
        "details": orders.details.select(name for name in _DETAILS if name in orders.details),
        "ranker": settings.ranker,
        "fees": pl.DataFrame(fees, ["id", "name"], orient="row") if fees else None,
    }
    for name, table in tables.items():
        _flatten(name, table, arrays)
    summary = orders.summary
    facts = {
        "method": method,
        "k": settings.k,
        "summary": {
            "source": PurePath(summary.source).name,
            "shape": summary.shape,
            "lines": summary.lines,
            "keyed_by_name": summary.keyed_by_name,
        },
    }
    with replacing(path) as file:
        container.write(file, facts, arrays)


def restore(path: Path, *, mapped: bool) -> tuple[str, Statistics, Settings]:
    facts, arrays = container.read(path, mapped=mapped)
    method = facts["method"]
    fees = _rebuilt("fees", pl.DataFrame, arrays).rows() if "fees" in arrays else ()
    orders = Orders(
        _rebuilt("baskets", Rows, arrays),
        _rebuilt("products", pl.DataFrame, arrays),
        _rebuilt("customers", pl.DataFrame, arrays).to_series(),
        arrays["customer_of"],
        _rebuilt("details", pl.DataFrame, arrays),
        Summary(columns={}, fees=tuple(fees), **facts["summary"]),
    )
    known = Statistics(orders, facts["k"])
    for name in (*COMMON_NEEDS, *METHODS[method].needs):
        kind = get_type_hints(getattr(Statistics, name).func)["return"]
        vars(known)[name] = _rebuilt(name, kind, arrays)
    vars(orders).update(histories=known.histories, order_counts=known.sales.counts)
    ranker = _rebuilt("ranker", Ranker, arrays) if method == "ranker" else None
    return method, known, Settings(facts["k"], ranker)


def _flatten(name: str, value: Any, arrays: Arrays) -> None:
    if is_dataclass(value):
        for each in fields(value):
            _flatten(f"{name}.{each.name}", getattr(value, each.name), arrays)
    elif isinstance(value, pl.DataFrame):
        value.write_parquet(buffer := io.BytesIO(), compression="lz4")
        arrays[name] = np.frombuffer(buffer.getvalue(), np.uint8)
    elif value is not None:
        arrays[name] = value if isinstance(value, np.ndarray) else np.array([value], np.float64)


def _rebuilt(name: str, kind: Any, arrays: Arrays) -> Any:
    if kind is pl.DataFrame:
        return pl.read_parquet(arrays[name].tobytes())
    if kind in (int, float, bool):
        return kind(arrays[name][0])
    if isinstance(kind, type) and is_dataclass(kind):
        parts = get_type_hints(kind).items()
        return kind(*(_rebuilt(f"{name}.{part}", hint, arrays) for part, hint in parts))
    return arrays[name]
