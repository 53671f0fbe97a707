"""How much one task takes on. These bound its memory, however large the input is."""

BUCKET_LINES = 2_000_000  # order lines that are read into baskets together
SEARCH_ITEMS = 16_000_000  # products in the cut-down baskets that one task mines
BLOCK_LINES = 8_000_000  # order lines behind one block of customers
BLOCK_RESULTS = 2_000_000  # neighbours, or offers, of one block of customers
PAIR_COUNTS = 4_000_000  # counters that one task adds up for the fallback's rules
SCORED_OFFERS = 200_000  # rows that a model makes at a time
# Every two blocks of customers make a task, and past this Spark's scheduler cannot keep up.
MAX_BLOCKS = 4_000


def parts(amount: float, each: float, least: int) -> int:
    """Return the number of tasks for an amount of work."""
    return max(int(-(-amount // each)), least)
