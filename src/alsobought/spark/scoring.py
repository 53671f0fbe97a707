"""Score a DataFrame of customers or carts with a fitted model."""

import os
import uuid
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
from pyspark.sql import DataFrame
from pyspark.sql.types import StructField, StructType

from alsobought.errors import InputError, OptionError, listed, option
from alsobought.orders.ids import as_list
from alsobought.reading.vocabulary import HEADERS, plain
from alsobought.recommender import Model, load
from alsobought.runtime.entry import plain_options
from alsobought.runtime.scratch import scratch_folder
from alsobought.spark import sizes
from alsobought.spark.frames import as_arrow, check_frame, spark_schema
from alsobought.spark.mail import Batches, as_task

_USUAL = {"customer": HEADERS["customer"], "cart": ["cart", *HEADERS["list"]]}
# An executor's Python process serves many tasks, and opens each model once.
_latest: dict[uuid.UUID, Model] = {}


@dataclass(frozen=True)
class _Packed:
    """A model's file, which Spark broadcasts with the function that uses it."""

    content: bytes
    key: uuid.UUID = field(default_factory=uuid.uuid4)

    @staticmethod
    def of(model: Model) -> "_Packed":
        with scratch_folder() as folder:
            model.save(folder / "model")
            return _Packed((folder / "model").read_bytes())

    def opened(self) -> Model:
        if self.key not in _latest:
            _latest.clear()
            with scratch_folder() as folder:
                (folder / "model").write_bytes(self.content)
                _latest[self.key] = load(folder / "model")
        return _latest[self.key]


@plain_options
def recommend(
    model: Model | str | os.PathLike[str],
    data: DataFrame,
    *,
    customer_column: str | None = None,
    cart_column: str | None = None,
    exclude: Any = None,
    n: int = 10,
    kind: str = "new",
    only: Any = None,
    max_per_aisle: int | None = None,
) -> DataFrame:
    """Return a list for each row of `data`, which has a customer, a cart, or both.

    `model` is a model or its path on the driver. A cart is an array of ids or names. The rows are
    those of `Model.recommend_all`, with the customer as `data` has it, followed by the other
    columns of `data` but the cart.
    """
    check_frame(data)
    model = model if isinstance(model, Model) else load(model)
    names = data.columns
    customer, cart = (
        _column("customer", customer_column, names),
        _column("cart", cart_column, names),
    )
    if customer is None and cart is None:
        raise InputError(
            f"The DataFrame has no customer and no cart: its columns are {listed(names, 12)}. "
            f"Name one with {option('customer_column')} or {option('cart_column')}."
        )
    options: dict[str, Any] = {"n": n, "kind": kind, "max_per_aisle": max_per_aisle}
    options |= {"exclude": as_list(exclude), "only": None if only is None else as_list(only)}
    own = spark_schema(model.recommend_all([None], **options)).fields  # checks the options too
    others = [i for i in range(len(names)) if i not in (customer, cart)]
    if taken := [names[i] for i in others if names[i].lower() in [each.name for each in own]]:
        raise InputError(f"The result has its own column {listed(taken)}. Rename or drop yours.")
    given, packed = data.schema.fields, _Packed.of(model)
    if customer is not None:
        own[0] = StructField("customer", given[customer].dataType)
    rows = max(sizes.SCORED_OFFERS // min(n, model.orders.width), 1)

    def score(batches: Batches) -> Batches:
        for batch in batches:
            for start in range(0, batch.num_rows, rows):
                part = batch.slice(start, rows)
                who, carts = (None if i is None else part[i].to_pylist() for i in (customer, cart))
                table, owners = packed.opened().numbered_lists(who, carts, **options)
                cells = as_arrow(table).columns + [part[i].take(owners) for i in others]
                if customer is not None:
                    cells[0] = part[customer].take(owners)
                yield from pa.table(cells, list(map(str, range(len(cells))))).to_batches()

    numbered = data.toDF(*map(str, range(len(names))))
    columns = [*own, *(given[i] for i in others)]
    schema = StructType([StructField(str(i), each.dataType) for i, each in enumerate(columns)])
    return numbered.mapInArrow(as_task(score), schema).toDF(*(each.name for each in columns))


def _column(role: str, named: str | None, names: list[str]) -> int | None:
    """Return the position of the column that the user named, or else of one with a usual name."""
    if named == "none":
        return None
    keys = [plain(name) for name in names]
    found = [keys.index(key) for key in ([plain(named)] if named else _USUAL[role]) if key in keys]
    if named and not found:
        raise OptionError(
            f"{option(f'{role}_column')} is {named!r}, and there is no such column. The columns "
            f"are {listed(names, 20)}."
        )
    return found[0] if found else None
