"""Settings for a process that is ours alone: the command, and its workers. Never the library."""

import gc
import sys

_M_ARENA_MAX = -8


def tune_process() -> None:
    # A crawl makes many short-lived objects and hardly any cycles.
    gc.set_threshold(50_000, 20, 20)
    if sys.platform == "linux":
        import ctypes

        # glibc gives each thread a heap, and each would keep the room for the largest page.
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_ARENA_MAX, 1)
