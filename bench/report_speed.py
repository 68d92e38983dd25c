#!/usr/bin/env python3
"""Times `utrace report` on made-up traces of two sizes, and measures its peak memory."""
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
TITLES = {"csv": "CSV", "scopes": "Perfetto CPU scopes", "stages": "Perfetto GPU ranges"}


class Run(NamedTuple):
    seconds: float
    peak_mb: float


def print_row(name: str, ours: float, unit: str, baseline: float | None = None,
              at_least: float | None = None, at_most: float | None = None) -> None:
    """In the columns of harness.c."""
    beside = f"{baseline:9.2f} {unit:6} {ours / baseline:6.2f}" if baseline else ""
    budget = ""
    if at_least:
        budget = f"  >= {at_least:g} {unit}" + "  MISSED" * (ours < at_least)
    if at_most:
        budget = f"  <= {at_most:g} {unit}" + "  MISSED" * (ours > at_most)
    print(f"{name:52} {ours:9.2f} {unit:6} {beside:23}{budget}".rstrip(), flush=True)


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


def measure(options: argparse.Namespace, kind: str, megabytes: int, trace: Path) -> float:
    """Prints the rows for one trace, and returns the seconds for a megabyte."""
    events = int(subprocess.check_output([options.make_trace, kind, str(megabytes), trace]))
    ranges = events if kind == "stages" else events // 2
    runs = [run_report(options.utrace, trace, ranges) for _ in range(ROUNDS)]
    seconds = statistics.median(run.seconds for run in runs)
    size = trace.stat().st_size / 1e6

    name = f"report, {TITLES[kind]}, {megabytes} MB"
    if kind == "csv":
        # In a child, since a program's peak memory starts from that of its parent.
        with concurrent.futures.ProcessPoolExecutor(1) as pool:
            baseline = pool.submit(script_speed, trace).result()
        print_row(f"{name}, against a script", size / seconds, "MB/s", baseline, at_least=300)
    else:
        print_row(f"{name}, events", events / 1e6 / seconds, "M/s", at_least=5)
    print_row(f"{name}, memory", max(run.peak_mb for run in runs), "MB", at_most=256)
    return seconds / size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("utrace", type=Path)
    parser.add_argument("make_trace", type=Path, help="the program built from make_trace.c")
    parser.add_argument("--megabytes", type=int, default=100,
                        help="the smaller size; the other is ten times as large")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="utrace-bench-") as folder:
        for kind, title in TITLES.items():
            small, large = (measure(options, kind, options.megabytes * times, Path(folder, "trace"))
                            for times in (1, 10))
            print_row(f"report, {title}, 10 x the input", large * 1000, "ms/MB", small * 1000)


if __name__ == "__main__":
    main()
