"""Notice a column that numbers the lines, though its header promises the product or the order."""

import polars as pl

from alsobought.errors import InputError, option
from alsobought.reading.cells import sample_as_text
from alsobought.reading.columns import assign_roles, named_roles
from alsobought.reading.options import ReadOptions
from alsobought.reading.table import Table
from alsobought.reading.vocabulary import MAYBE_LINE_ID, plain

# So many lines repeat a name, and none an id, before that is more than variants of one product.
_REPEATS = 5


def without_line_ids(table: Table, options: ReadOptions) -> tuple[dict[str, int], list[int]]:
    """Return each role's column, and the columns that were passed over as ids of lines."""
    roles, header, named = assign_roles(table, options), table.header or [], named_roles(options)
    passed: list[int] = []
    for role in ("order", "rival", "product", "name"):
        if role not in roles or role in named or not roles.keys() & {"product", "name"}:
            continue
        weak = plain(header[roles[role]]) in MAYBE_LINE_ID
        if not weak and role in ("order", "name"):
            continue
        others = assign_roles(table, options, [*passed, roles[role]])
        witness = others.get("order") if role == "order" else others.get("name")
        witness = others.get("product") if witness is None and role != "order" else witness
        if witness is None:
            continue
        rows = sample_as_text(
            table, id=roles[role], witness=witness, order=roles.get("order", witness)
        )
        if rows is not None and (
            _splits_orders(rows, header[roles[role]], header[witness])
            if role == "order"
            else _is_place(rows) or (weak and _is_serial(rows))
        ):
            passed.append(roles[role])
            roles = others
    return roles, passed


def _splits_orders(rows: pl.DataFrame, header: str, other: str) -> bool:
    """Say whether no id has two lines, while another id of the order gathers them."""
    orders = rows["witness"]
    if rows["id"].is_duplicated().any() or not orders.is_duplicated().any():
        return False
    if len(orders.rle()) - orders.n_unique() > (len(orders) - orders.n_unique()) / 2:
        raise InputError(
            f"Both {header!r} and {other!r} could be the order, and they disagree: the first "
            f"lines each have their own {header!r}. Choose with {option('order_column', header)} "
            f"or {option('order_column', other)}."
        )
    return True


def _is_serial(rows: pl.DataFrame) -> bool:
    """Say whether products come again and again, each time under a new id."""
    repeats = rows.height - rows["witness"].n_unique()
    return repeats >= _REPEATS and not rows["id"].is_duplicated().any()


def _is_place(rows: pl.DataFrame) -> bool:
    """Say whether orders start from one number, and most numbers have several products."""
    rows = rows.with_columns(pl.col("id").cast(pl.Float64, strict=False)).drop_nulls()
    names = rows.filter(pl.col("id").is_duplicated()).group_by("id").n_unique()["witness"]
    starts = rows.group_by("order").min()["id"]
    return bool(
        (names > 1).sum() > max(1, len(names) / 2)
        and (starts == starts.min()).sum() > 0.7 * len(starts)
    )
