"""Numba loops: arrays in, arrays out.

A ragged table is a pair of arrays: row `r` is `items[starts[r]:starts[r + 1]]`. A kernel that
takes `lo` and `hi` handles that span of the work, so that threads can share it.
"""
