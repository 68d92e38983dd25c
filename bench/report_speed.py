#!/usr/bin/env python3
"""Times `utrace report` on made-up traces, which it writes to the current folder."""
import argparse
import collections
import concurrent.futures
import csv
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROUNDS = 3
SCRIPT_ROWS = 500_000
TRACE = Path("made-up.trace")


class Run(NamedTuple):
    seconds: float
    peak_mb: float


def print_row(name: str, value: float, unit: str, **others: float) -> None:
    """As harness.c does."""
    print(json.dumps({"name": name, "value": value, "unit": unit, **others}), flush=True)


def run_report(utrace: Path, trace: Path, ranges: int) -> Run:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen([utrace, "report", "--json", trace], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        if status or sum(row["count"] for row in json.load(output)["ranges"]) != ranges:
            sys.exit(f"the report of {trace} lacks some of its {ranges} ranges")
    return Run(seconds, usage.ru_maxrss * 1024 / 1e6)


def script_speed(trace: Path) -> float:
    """MB/s of the least that a user's script does: a total for each name."""
    totals: dict[str, int] = collections.Counter()
    starts = []
    start = time.perf_counter()
    with trace.open() as file:
        lines = list(itertools.islice(file, 1, SCRIPT_ROWS))
    for _, _, time_ns, event, *_ in csv.reader(lines):
        half, _, name = event.partition("_")
        if half == "start":
            starts.append(int(time_ns))
        else:
            totals[name] += int(time_ns) - starts.pop()
    return sum(map(len, lines)) / 1e6 / (time.perf_counter() - start)


def measure(options: argparse.Namespace, kind: str, megabytes: int, rounds: int) -> tuple[Run, int]:
    """Makes a trace. Returns the median time and the peak memory of its report, and its events."""
    events = int(subprocess.check_output([options.make_trace, kind, str(megabytes), TRACE],
                                         env=os.environ | {"UTRACE_COMPRESS": "0"}))
    ranges = events if kind == "stages" else events // 2
    runs = [run_report(options.utrace, TRACE, ranges) for _ in range(rounds)]
    return Run(statistics.median(run.seconds for run in runs),
               max(run.peak_mb for run in runs)), events


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("utrace", type=Path)
    parser.add_argument("make_trace", type=Path, help="the program built from make_trace.c")
    options = parser.parse_args()

    run, _ = measure(options, "csv", 100, ROUNDS)
    print_row("`utrace report` on CSV", TRACE.stat().st_size / 1e6 / run.seconds, "MB/s",
              at_least=400)
    # In a child, since a program's peak memory starts from that of its parent.
    with concurrent.futures.ProcessPoolExecutor(1) as pool:
        print_row("A Python script on the same CSV", pool.submit(script_speed, TRACE).result(),
                  "MB/s")
    for kind, title in {"scopes": "CPU scope events", "stages": "GPU ranges"}.items():
        run, events = measure(options, kind, 100, ROUNDS)
        print_row(f"`utrace report` on {title}", events / 1e6 / run.seconds, "million/s",
                  at_least=5)
    run, _ = measure(options, "stages", 1000, 1)
    print_row("`utrace report` on 1 GB of GPU ranges, peak memory", run.peak_mb, "MB", at_most=256)


if __name__ == "__main__":
    main()
