"""The same answers on Spark: DataFrames of order lines in, DataFrames out. See docs/spark.md."""

from alsobought.runtime.extras import need

for _module in ("pyspark", "pyarrow", "pandas"):
    need(_module, "spark")

from alsobought.spark.analyses import (  # noqa: E402
    association_rules,
    collaborative_filtering,
    frequent_itemsets,
    similar_customers,
)
from alsobought.spark.scoring import recommend  # noqa: E402

__all__ = [
    "association_rules",
    "collaborative_filtering",
    "frequent_itemsets",
    "recommend",
    "similar_customers",
]
