"""What the tests of CPU scopes and of the recorder share."""
import contextlib
import json
import os
import signal
import subprocess
import threading
import time

from .builds import build
from .perfetto import assert_healthy, sql
from .process import environment, run

TSAN = {"TSAN_OPTIONS": "halt_on_error=1 die_after_fork=0 atexit_sleep_ms=0"}
MODES = ["file", "recorder"]


def traced(mode, trace, argv, env=None):
    """The command and variables that trace `argv` by itself ("file") or under the recorder."""
    if mode == "file":
        return argv, {**TSAN, "UTRACE_PFTRACE": trace, **(env or {})}
    return [build().utrace, "record", "-o", trace, "--", *argv], {**TSAN, **(env or {})}


def slices(trace):
    """How many finished slices a healthy trace has of each (name, depth)."""
    assert_healthy(trace)
    rows, = sql(trace, "select name, depth, count(*) as n from slice where dur >= 0 "
                       "and ifnull(category, '') not like 'utrace.%' group by 1, 2")
    return {(row["name"], row["depth"]): row["n"] for row in rows}


def column(trace, query):
    return [next(iter(row.values())) for row in sql(trace, query)[0]]


def unfinished(trace):
    return column(trace, "select name from slice where dur < 0 order by track_id, depth")


def dropped(trace):
    return column(trace, "select ifnull(sum(extract_arg(arg_set_id, 'debug.count')), 0) "
                         "from slice where category = 'utrace.loss'")[0]


def report(trace):
    return json.loads(run([build().utrace, "report", "--json", trace]).stdout)


def counts(trace):
    return {entry["name"]: entry["count"] for entry in report(trace)["ranges"]}


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Running(subprocess.Popen):
    """A program that the test talks to, through pause_at(). Its process group dies with it."""

    def __init__(self, argv, env=None, **popen):
        super().__init__([str(word) for word in argv], env=environment(env), text=True,
                         stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                         start_new_session=True, **popen)
        self.watchdog = threading.Timer(120, self.kill_group)
        self.watchdog.start()

    def kill_group(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)

    def expect(self, word):
        assert self.stdout.readline() == word + "\n"

    def resume(self):
        print(file=self.stdin, flush=True)

    def finish(self, status=0):
        """Returns its standard error."""
        _, errors = self.communicate()
        assert self.returncode == status, errors
        return errors

    def __exit__(self, *details):
        self.watchdog.cancel()
        self.kill_group()
        super().__exit__(*details)
