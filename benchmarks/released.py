"""The released version, installed from git history, for the benchmarks that compare with it."""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

COMMIT = "d7f8ad1"
_PROJECT = Path(__file__).parent.parent


@cache
def released() -> list[str]:
    """Its `webcrawl` command. It has an environment of its own, which is kept for the next run."""
    folder = Path(tempfile.gettempdir(), f"webcrawl-{COMMIT}")
    command = folder / "bin" / "webcrawl"
    if not command.exists():
        print(f"Installing {COMMIT} into {folder}", flush=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "-q", f"git+{_PROJECT.as_uri()}@{COMMIT}"], check=True)
    # -I, or a checkout in the current folder or on PYTHONPATH would be imported instead.
    return [str(folder / "bin" / "python"), "-I", str(command)]
