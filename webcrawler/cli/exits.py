"""The command's exit statuses."""

OK = 0
BROKEN = 1
BAD_USAGE = 2
FAILED = 3
INTERRUPTED = 130  # 128 + SIGINT, as in a shell.
