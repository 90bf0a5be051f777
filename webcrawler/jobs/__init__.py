"""What is built on a crawl."""
