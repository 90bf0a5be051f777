"""What to visit next, and when. Knows no HTTP and no HTML."""
