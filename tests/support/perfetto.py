"""Asks Perfetto's own trace processor about a trace."""
import atexit
import json
import subprocess
import threading
from pathlib import Path

import pytest

from .outputs import digest
from .paths import CACHE
from .process import environment, need_programs

TIMEOUT_S = 300
# Perfetto files some faults, such as a track event that it can't parse, under "info".
PROBLEMS = """select name, value from stats where value > 0 and (severity != 'info'
              or name glob '*_errors' or name glob '*invalid*' or name glob 'flow_*')"""


def unpacked(part):
    folder = CACHE / "perfetto"
    if not (folder / part).exists():
        pytest.skip(f"needs the real Perfetto ({part}): see scripts/get-perfetto")
    return folder


def perfetto_dir():
    """The folder with bin/traced, bin/traced_probes and bin/perfetto."""
    return unpacked("bin/perfetto")


class Engine:
    """One trace processor for the whole run, since starting one takes seconds."""

    def __init__(self):
        self.process = None
        self.loaded = None
        atexit.register(self.stop)

    def start(self):
        need_programs("node")
        server = Path(__file__).with_name("trace_processor.js")
        self.process = subprocess.Popen(
            ["node", "--wasm-lazy-compilation", server, unpacked("ui") / "ui"], env=environment(),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = self.loaded = None

    def request(self, **message):
        __tracebackhide__ = True
        if not self.process:
            self.start()
        watchdog = threading.Timer(TIMEOUT_S, self.process.kill)
        watchdog.start()
        try:
            print(json.dumps(message), file=self.process.stdin, flush=True)
            line = self.process.stdout.readline()
        finally:
            watchdog.cancel()
        if not line:
            self.stop()
            raise AssertionError(f"the trace processor died or timed out on {message}")
        reply = json.loads(line)
        if "error" in reply:
            raise AssertionError(f"{message}: {reply['error']}")
        return reply["result"]

    def load(self, trace):
        content = digest(trace)
        if content is None or content != self.loaded:
            self.loaded = None
            self.request(load=str(Path(trace).resolve()))
            self.loaded = content


ENGINE = Engine()


def sql(trace, *queries):
    """One list of row dicts for each query. A trace stays loaded until another is asked about."""
    ENGINE.load(trace)
    return [ENGINE.request(query=query) for query in queries]


def assert_healthy(trace):
    """The trace processor met no error and no loss of data."""
    assert sql(trace, PROBLEMS) == [[]]
