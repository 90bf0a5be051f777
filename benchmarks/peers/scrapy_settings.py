def settings(output: str) -> dict[str, object]:
    return {
        "CONCURRENT_REQUESTS": 16,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
        "DOWNLOAD_DELAY": 0,
        "FEEDS": {output: {"format": "jsonlines", "overwrite": True}},
        "LOG_LEVEL": "ERROR",
        # These would open a console, download the public suffix list, or leave the site.
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "COOKIES_ENABLED": False,
        "METAREFRESH_ENABLED": False,
        "REDIRECT_ENABLED": False,
    }
