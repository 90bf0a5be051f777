"""One URL in, one page out. Knows no queue and no pool."""
