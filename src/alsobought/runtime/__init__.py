"""How calls run: threads, progress, notes and forked processes."""
