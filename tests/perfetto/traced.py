"""Runs Perfetto's real daemon on sockets of its own, and the programs around it."""
import contextlib
import os
import select
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support import assert_healthy, build, environment, need_programs, perfetto_dir, run

PATIENCE_S = 60
CPU = 'data_sources { config { name: "track_event" } }'
GPU = 'data_sources { config { name: "gpu.renderstages" } }'


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def is_listening(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


class Puppet:
    """puppet.c, whose commands are this object's methods."""

    def __init__(self, process):
        self.process = process

    def __getattr__(self, command):
        def ask(count=0, name="-"):
            print(command, count, name, file=self.process.stdin, flush=True)
            assert select.select([self.process.stdout], [], [], PATIENCE_S)[0], f"{command} hangs"
            answer = self.process.stdout.readline()
            assert answer, self.process.stderr.read()
            return int(answer)
        return ask

    def wait_on(self):
        assert (self.wait_cpu(1), self.wait_gpu(1)) == (1, 1)

    def wait_off(self):
        assert (self.wait_cpu(0), self.wait_gpu(0)) == (0, 0)

    def exit(self):
        """Returns its messages."""
        _, messages = self.process.communicate(timeout=PATIENCE_S)
        assert self.process.returncode == 0, messages
        return messages


class Recording:
    def __init__(self, process, trace):
        self.process, self.trace = process, trace

    def stop(self, healthy=True):
        self.process.send_signal(signal.SIGTERM)
        _, messages = self.process.communicate(timeout=PATIENCE_S)
        assert self.process.returncode == 0, messages
        if healthy:
            assert_healthy(self.trace)
        return self.trace


class Stage:
    """Everything that a test starts, which is killed when the test ends."""

    def __init__(self, sockets, folder):
        self.folder = folder
        self.producer_socket = sockets / "producer"
        self.consumer_socket = sockets / "consumer"
        self.env = {"PERFETTO_PRODUCER_SOCK_NAME": self.producer_socket,
                    "PERFETTO_CONSUMER_SOCK_NAME": self.consumer_socket}
        self.processes = []

    def start(self, argv, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.processes.append(subprocess.Popen(
            argv, env=environment({**self.env, **(env or {})}), text=True, start_new_session=True,
            **{**pipes, **options}))
        return self.processes[-1]

    def daemon(self, **env):
        process = self.start([perfetto_dir() / "bin/traced"], env, stderr=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.consumer_socket))
        return process

    def remote_daemon(self):
        """As behind traced_relay: producers reach it over TCP, which carries no descriptor."""
        need_programs("socat")
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        process = self.daemon(PERFETTO_PRODUCER_SOCK_NAME=address)
        self.start(["socat", f"UNIX-LISTEN:{self.producer_socket},fork", f"TCP:{address}"])
        return process

    def puppet(self, variant="asan", **env):
        program = build(variant).compile(["tests/perfetto/puppet.c"], internal=True)
        return Puppet(self.start([program], {"UTRACE": "perfetto", **env}, cwd=self.folder))

    def record(self, sources=CPU + GPU, size_kb=16384, policy="DISCARD"):
        trace = self.folder / f"{len(self.processes)}.pftrace"
        config = trace.with_suffix(".cfg")
        config.write_text(f"buffers {{ size_kb: {size_kb} fill_policy: {policy} }} {sources}")
        command = [perfetto_dir() / "bin/perfetto", "--txt", "-c", config, "-o", trace]
        return Recording(self.start(command), trace)

    def query(self):
        """The daemon's list of producers and data sources."""
        return run([perfetto_dir() / "bin/perfetto", "--query"], self.env).stdout

    def clear(self):
        for process in self.processes:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            with process:
                process.wait()


@pytest.fixture(name="stage")
def stage_fixture(tmp_path):
    # A socket's path holds only about 100 bytes.
    with tempfile.TemporaryDirectory() as sockets:
        stage = Stage(Path(sockets), tmp_path)
        yield stage
        stage.clear()
