"""An exact, polite and fast web crawler with a small, readable core."""

__version__ = "0.1.0"
