"""The pre-commit hook: `check` on all the Markdown that git tracks.

pre-commit would name only the changed files, but a link mostly breaks when its target changes.
"""

import os
import subprocess
import sys

from ..model.served import is_markdown
from .main import main

if __name__ == "__main__":
    tracked = os.fsdecode(subprocess.check_output(["git", "ls-files", "-z"])).split("\0")
    files = [x for x in tracked if is_markdown(x) and os.path.isfile(x) and not os.path.islink(x)]
    if files:
        sys.argv[1:] = ["check", *sys.argv[1:], "--", *files]
        main()
