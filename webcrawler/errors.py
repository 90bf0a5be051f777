"""The exceptions. A bad argument is a plain `ValueError`."""


class CrawlError(Exception):
    """A page could not be fetched, or a crawl could not go on."""


class StateRefusedError(CrawlError, ValueError):
    """A state file can't be used for this crawl. Nothing was fetched or changed."""
