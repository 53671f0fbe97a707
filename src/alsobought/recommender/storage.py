"""What a model file holds: the orders, the statistics that its method reads, and the trees.

Arrays are named after the fields that hold them, so renaming a field changes the format.
"""

import io
from dataclasses import fields, is_dataclass
from datetime import date
from pathlib import Path, PurePath
from typing import Any, get_args, get_type_hints

import numpy as np
import polars as pl

from alsobought.kernels.jit import Codes
from alsobought.orders import Orders, Rows, SetAside, Summary
from alsobought.orders.core import DETAILS
from alsobought.recommender import container
from alsobought.recommender.container import Arrays
from alsobought.recommender.methods import COMMON_NEEDS, METHODS, Settings
from alsobought.recommender.ranker import Ranker
from alsobought.recommender.statistics import Statistics
from alsobought.recommender.validation import Unsound, check_model
from alsobought.writing.atomic import check_destination, replacing

_DETAILS = ("order", "date", *DETAILS)
_NOT_SAVED = "a model's file does not keep that column. Give the orders in place of the model."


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
        "reading": {
            "columns": summary.columns,
            "period": summary.period and list(map(str, summary.period)),
            "set_aside": {each.reason: each.lines for each in summary.set_aside},
            "problems": {
                name: summary.problems[name] if name in _DETAILS else _NOT_SAVED
                for name in (
                    *summary.problems,
                    *orders.details.drop(_DETAILS, strict=False).columns,
                )
            },
        },
    }
    with replacing(path, private=True) as file:
        container.write(file, facts, arrays)


def restore(path: Path, *, mapped: bool) -> tuple[str, Statistics, Settings]:
    facts, arrays = container.read(path, mapped=mapped)
    try:
        parts = _restored(facts, arrays)
        check_model(*parts)
    except Unsound as error:
        raise container.damaged(path, f"the arrays of its {error} do not fit together") from None
    except container.MALFORMED:
        raise container.damaged(path, "a part is missing or malformed") from None
    return parts


def _restored(facts: dict[str, Any], arrays: Arrays) -> tuple[str, Statistics, Settings]:
    method, reading = facts["method"], facts.get("reading", {})
    set_aside, period = reading.get("set_aside", {}), reading.get("period")
    fees = _rebuilt("fees", pl.DataFrame, arrays).rows() if "fees" in arrays else ()
    orders = Orders(
        _rebuilt("baskets", Rows, arrays),
        _rebuilt("products", pl.DataFrame, arrays),
        _rebuilt("customers", pl.DataFrame, arrays).to_series(),
        _rebuilt("customer_of", Codes, arrays),
        _rebuilt("details", pl.DataFrame, arrays),
        Summary(
            columns=reading.get("columns", {}),
            set_aside=tuple(SetAside(reason, lines, ()) for reason, lines in set_aside.items()),
            period=period and (date.fromisoformat(period[0]), date.fromisoformat(period[1])),
            problems=reading.get("problems", {}),
            fees=tuple(fees),
            **facts["summary"],
        ),
    )
    known = Statistics(orders, facts["k"])
    for name in (*COMMON_NEEDS, *METHODS[method].needs):
        kind = get_type_hints(getattr(Statistics, name).func, include_extras=True)["return"]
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
        parts = get_type_hints(kind, include_extras=True).items()
        return kind(*(_rebuilt(f"{name}.{part}", hint, arrays) for part, hint in parts))
    _, array_type = get_args(kind)  # as kernels declare it
    if arrays[name].dtype != array_type.dtype.name:
        raise Unsound(name)
    return arrays[name]
