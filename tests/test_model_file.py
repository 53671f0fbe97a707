"""What a model's file keeps, and files whose checksums hold but whose contents do not."""

import io
import json

import numpy as np
import polars as pl
import pytest

import alsobought as ab
from alsobought.recommender import container

pytestmark = pytest.mark.kernels


def test_a_saved_model_is_mined_as_before(grocer, tmp_path):
    lines = grocer.rename({"store": "Branch"}).with_columns(
        country=pl.when(pl.col("customer_id") % 2 == 0).then(pl.lit("NA")).otherwise(pl.lit("ZA")),
        tier=pl.col("customer_id") % 3,
        quantity=pl.row_index(),
    )
    model = ab.fit(lines, method="rules", keep_columns="tier")
    model.save(tmp_path / "m")
    orders = ab.load(tmp_path / "m").orders
    for by in ("store", "Branch", "country", "month"):
        rules = ab.association_rules(orders, by=by)
        assert rules.height and rules.equals(ab.association_rules(model.orders, by=by))
    assert [(each.reason, each.lines) for each in orders.summary.set_aside] == [
        ("quantity of zero or less", 1)
    ]
    with pytest.raises(ab.InputError, match="does not keep that column"):
        ab.association_rules(orders, by="tier")


@pytest.fixture(scope="module")
def parts(grocer, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m"
    ab.fit(grocer).save(path)
    return container.read(path, mapped=False)


def saved(path, facts, arrays):
    with path.open("wb") as file:
        container.write(file, facts, arrays)
    return path


def with_middle(array, value):
    changed = array.copy()
    changed.ravel()[array.size // 2] = value
    return changed


def test_an_array_of_another_shape_type_or_range_is_refused(parts, tmp_path):
    facts, arrays = parts
    for name, array in arrays.items():
        wrong = [array[:0], array.astype("f8" if array.dtype != "f8" else "i4")[:-1], None]
        if array.dtype in ("i4", "i8"):
            wrong += [array[None], with_middle(array, -2)]
            wrong += [with_middle(array, 2**31 - 1)] * ("left_leaves" not in name)
        if array.dtype == "f4" and "thresholds" not in name:
            wrong += [with_middle(array, np.nan), with_middle(array, np.inf)]
        for each in wrong:
            changed = {key: a for key, a in (arrays | {name: each}).items() if a is not None}
            with pytest.raises(ab.InputError, match="damaged"):
                ab.load(saved(tmp_path / "m", facts, changed))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_arrays_in_another_sequence_are_refused_or_harmless(parts, tmp_path):
    facts, arrays = parts
    opened = 0
    for name, array in arrays.items():
        for each in (array[::-1], np.full_like(array, array.max())):
            try:
                model = ab.load(saved(tmp_path / "m", facts, arrays | {name: each}))
            except ab.InputError:
                continue
            opened += 1
            for customer in (1001, 1400, None):
                rows = model.answer(customer, [101], kind="any", max_per_aisle=2).rows
                assert json.dumps(rows, allow_nan=False)
    assert 0 < opened < 2 * len(arrays)


def test_malformed_facts_and_tables_are_refused(parts, tmp_path):
    facts, arrays = parts
    products = pl.read_parquet(arrays["products"].tobytes())
    for table in (products.head(-1), products.reverse(), products.drop("name")):
        table.write_parquet(buffer := io.BytesIO())
        changed = arrays | {"products": np.frombuffer(buffer.getvalue(), np.uint8)}
        with pytest.raises(ab.InputError, match="damaged"):
            ab.load(saved(tmp_path / "m", facts, changed))
    for wrong in ({}, [], facts | {"method": "magic"}, facts | {"k": -1}, facts | {"summary": 3}):
        with pytest.raises(ab.InputError, match="damaged"):
            ab.load(saved(tmp_path / "m", wrong, arrays))
