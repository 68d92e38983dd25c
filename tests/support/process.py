"""Runs programs apart from the user's settings, and never for ever."""
import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

# The interpreter's folder comes first, so that `python3` is the one that runs the tests.
PATH = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"], "/usr/sbin", "/sbin"])


def environment(env=None):
    """A clean environment plus `env`, in which None removes a variable."""
    variables = {
        "PATH": PATH,
        "HOME": os.environ.get("HOME"),
        "LANG": "C.UTF-8",
        "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
        **(env or {}),
    }
    return {name: str(value) for name, value in variables.items() if value is not None}


def describe(argv, problem, *outputs):
    tails = [str(output[-6000:]) for output in outputs if output]
    return "\n".join([f"{shlex.join(argv)} {problem}", *tails])


def run(argv, env=None, timeout=60, check=True, *, input=None, text=True, **popen):
    """Like subprocess.run(), capturing both outputs. A time-out kills the whole process group."""
    __tracebackhide__ = True
    argv = [str(word) for word in argv]
    options = {
        "stdin": subprocess.DEVNULL if input is None else subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        **({"encoding": "utf-8", "errors": "surrogateescape"} if text else {}),
        **popen,
    }
    with subprocess.Popen(argv, env=environment(env), start_new_session=True, **options) as child:
        try:
            stdout, stderr = child.communicate(input, timeout)
        except BaseException as error:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            if isinstance(error, subprocess.TimeoutExpired):
                problem = f"still ran after {timeout} s"
                raise AssertionError(describe(argv, problem, error.stdout, error.stderr)) from None
            raise
    if check and child.returncode != 0:
        raise AssertionError(describe(argv, f"exited with {child.returncode}", stdout, stderr))
    return subprocess.CompletedProcess(argv, child.returncode, stdout, stderr)


def need_programs(*names):
    """Skips the test unless all these programs are installed."""
    missing = [name for name in names if not shutil.which(name, path=PATH)]
    if missing:
        pytest.skip(f"not installed: {', '.join(missing)}; run scripts/setup")
