"""What the benchmarks share: timing a call or a command, and printing a table for the docs."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median


def timed(work, *given, **named):
    """The result of one call, and its seconds."""
    start = time.perf_counter()
    return work(*given, **named), time.perf_counter() - start


def median_s(work, *given, repeats=3, **named):
    return median(timed(work, *given, **named)[1] for _ in range(repeats))


def command(*words):
    """Run `offblock`, and give its peak memory in GB."""
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", "offblock", *map(str, words)], stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"offblock {words[0]} failed:\n{errors.read().decode()}")
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def print_table(header, rows):
    """As Markdown, with all but the first column set right."""
    print(f"\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
