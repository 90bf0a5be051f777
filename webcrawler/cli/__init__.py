"""Arguments and terminal display. No crawl logic."""
