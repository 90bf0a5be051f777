"""One URL in, one attempt out. Knows no queue."""
