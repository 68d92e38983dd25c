"""Every process is recorded or counted, whatever runs out."""
import resource
from pathlib import Path

import pytest

from support import build, run
from support.scopes import Running, column, counts, report, slices, traced, wait_until


@pytest.fixture
def crowd():
    return build().compile("tests/survival/crowd.c")


def limited(**soft_limits):
    def apply():
        for name, value in soft_limits.items():
            which = getattr(resource, f"RLIMIT_{name}")
            resource.setrlimit(which, (value, resource.getrlimit(which)[1]))
    return apply


def test_1100_processes_join_a_recorder_that_has_few_descriptors(crowd, trace):
    script = 'ulimit -Sn 2048; exec "$0" burst 1100'
    run(*traced("recorder", trace, ["sh", "-c", script, crowd]), preexec_fn=limited(NOFILE=64))
    assert counts(trace) == {"work": 11_000} and report(trace)["missing_processes"] == 0


def test_those_that_cannot_send_their_buffer_are_counted(crowd, trace):
    done = run(*traced("recorder", trace, [crowd, "burst", 100]), preexec_fn=limited(NOFILE=64))
    missing = done.stderr.count("too many processes are waiting for the recorder")
    assert missing >= 35 and report(trace)["missing_processes"] == missing
    assert slices(trace) == {("work", 0): 10 * (100 - missing)}
    assert column(trace, "select count(*) from slice where name = 'Process not recorded'") == [
        missing]
    assert f"0 dropped, 0 unmatched; {missing} processes could not be recorded." in done.stderr
    gate = run([build().utrace, "diff", "--fail-above", "5", trace, trace], check=False)
    assert gate.returncode == 1 and f"lacks {missing} processes" in gate.stdout + gate.stderr


def test_a_recorder_that_is_short_of_address_space_and_descriptors(crowd, trace):
    run(*traced("recorder", trace, ["sh", "-c", 'ulimit -Sn 1024; exec "$0" idle 60', crowd]),
        preexec_fn=limited(AS=400 << 20, NOFILE=32))
    assert counts(trace) == {"work": 600} and report(trace)["missing_processes"] == 0


@pytest.mark.parametrize("options", [[], ["--last", "60"]])
@pytest.mark.parametrize("room_kb,missing", [(8000, 0), (500, 1)])
def test_a_process_that_is_short_of_address_space(crowd, trace, room_kb, missing, options):
    run([build().utrace, "record", *options, "-o", trace, crowd, "short_of_address_space", room_kb])
    assert counts(trace) == {"work": 20 - 10 * missing}
    assert report(trace)["missing_processes"] == missing


def family(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(member for child in children for member in family(child))]


def memory_kb(pid):
    """Of a process and its descendants, with page tables. Shared pages count once."""
    lines = [line.split() for member in family(pid) for file in ("smaps_rollup", "status")
             for line in Path(f"/proc/{member}/{file}").read_text().splitlines()]
    return sum(int(line[1]) for line in lines if line[0] in ("Pss_Anon:", "Pss_Shmem:", "VmPTE:"))


def test_a_process_that_traces_little_costs_under_256_kb(crowd, trace):
    with Running([crowd, "idle", 100]) as alone:
        alone.expect("idle")
        untraced = memory_kb(alone.pid)
    with Running(*traced("recorder", trace, [crowd, "idle", 100])) as recorder:
        recorder.expect("idle")
        wait_until(lambda: trace.stat().st_size > 100 and counts(trace) == {"work": 1000})
        cost = (memory_kb(recorder.pid) - untraced) / 100
        recorder.finish()
    print(f"{cost:.0f} KB a process")
    assert cost < 256
