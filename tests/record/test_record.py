"""`utrace record` as a wrapper: what it passes on, gathers and refuses."""
import os
import pty
import shutil
import signal

import pytest

from support import build, run
from support.scopes import Running, column, slices, traced


@pytest.fixture
def program():
    return build().compile("tests/survival/victim.c")


def record(folder, *words, env=None):
    return run([build().utrace, "record", *words], env, check=False, cwd=folder)


def test_it_writes_the_default_file_and_leaves_standard_output_alone(tmp_path, program):
    done = record(tmp_path, "--", program, "results", 5)
    assert (done.returncode, done.stdout) == (0, "results intact\n")
    assert run([build().utrace, "report", "trace.pftrace"], cwd=tmp_path).stdout in done.stderr
    assert "ui.perfetto.dev" in done.stderr
    assert slices(tmp_path / "trace.pftrace") == {("work", 0): 5}


@pytest.mark.parametrize("script,status", [("exit 7", 7), ("kill -TERM $$", 143)])
def test_the_exit_status_is_the_programs(tmp_path, script, status):
    assert record(tmp_path, "sh", "-c", script).returncode == status


def test_arguments_and_signal_settings_reach_the_program_as_they_are(tmp_path):
    words = ["-o", "a b", "$(x)", "", "--help"]
    assert record(tmp_path, "printf", "%s\n", *words).stdout.splitlines() == words
    masks = ["grep", "^Sig[BIC]", "/proc/self/status"]
    assert record(tmp_path, *masks).stdout == run(masks).stdout
    assert record(tmp_path, "ls", "/proc/self/fd").stdout.split() == ["0", "1", "2", "3"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signals_are_passed_on_and_the_trace_is_whole(tmp_path, program, number):
    trace = tmp_path / "t"
    with Running(*traced("recorder", trace, [program, "in_two_halves", 100]),
                 preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as recorder:
        recorder.expect("halfway")
        recorder.send_signal(number)
        assert recorder.wait() == 128 + number
    assert slices(trace) == {("work", 0): 100}


def test_ctrl_c_reaches_the_program_once(tmp_path):
    counter = ("import signal as s\ns.pthread_sigmask(s.SIG_BLOCK, [2])\n"
               "print('ready', flush=True)\ns.sigwait([2])\nprint(s.sigtimedwait([2], 0.5))")
    master, slave = pty.openpty()
    with Running(*traced("recorder", tmp_path / "t", ["python3", "-c", counter]),
                 preexec_fn=lambda: os.open(os.ttyname(slave), os.O_RDWR)) as recorder:
        recorder.expect("ready")
        os.write(master, b"\x03")
        recorder.expect("None")
        recorder.finish()
    os.close(master)
    os.close(slave)


def test_a_launcher_that_closes_descriptors_and_exits_first(tmp_path, program):
    launcher = ("import subprocess as s, sys\nfor n in 1, 2:\n    s.Popen(['sh', '-c', "
                "f'sleep 0.{n}; exec \"$0\" results {n}', sys.argv[1]], start_new_session=True)")
    assert record(tmp_path, "python3", "-c", launcher, program).returncode == 0
    assert column(tmp_path / "trace.pftrace", "select count(*) from slice join thread_track k on "
                  "k.id = track_id join thread using (utid) group by upid order by 1") == [1, 2]


def test_it_says_what_it_waits_for_and_can_be_stopped(tmp_path, program):
    script = '"$0" results 3; sleep 100 >/dev/null 2>&1 & echo $!'
    with Running(*traced("recorder", tmp_path / "t", ["sh", "-c", script, program])) as recorder:
        recorder.expect("results intact")
        leftover = recorder.stdout.readline().strip()
        assert recorder.stderr.readline().endswith(f"or until Ctrl-C: {leftover}\n")
        recorder.terminate()
        recorder.finish()
    assert slices(tmp_path / "t") == {("work", 0): 3}


@pytest.mark.parametrize("options", [[], ["--last", "1"]])
@pytest.mark.parametrize("command,status,message", [
    ("no-such-program", 1, "cannot run no-such-program: no such program in PATH"),
    ("./trace.pftrace", 1, "cannot run ./trace.pftrace: Permission denied"),
    ("true", 0, "no process reached the recorder")])
def test_a_run_with_nothing_to_record_leaves_an_earlier_trace(tmp_path, options, command, status,
                                                              message):
    earlier = tmp_path / "trace.pftrace"
    earlier.write_text("earlier")
    for output in ("trace.pftrace", "new.pftrace"):
        done = record(tmp_path, *options, "-o", output, "--", command)
        assert done.returncode == status and message in done.stderr
    assert earlier.read_text() == "earlier" and list(tmp_path.iterdir()) == [earlier]


@pytest.mark.parametrize("output,cause", [("no/t", "No such file"), (".", "Is a directory")])
def test_an_unwritable_output_is_found_before_the_program_starts(tmp_path, output, cause):
    done = record(tmp_path, "-o", output, "--", "touch", "started")
    assert done.returncode == 1 and f"cannot write {output}: {cause}" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_second_recorder_writes_beside_the_first(tmp_path, program):
    trace = tmp_path / "trace.pftrace"
    with Running(*traced("recorder", trace, [program, "in_two_halves", 1])) as first:
        first.expect("halfway")
        second = record(tmp_path, program, "results", 5)
        first.finish()
    beside, = set(tmp_path.iterdir()) - {trace}
    assert beside.name in second.stderr
    assert (slices(trace), slices(beside)) == ({("work", 0): 2}, {("work", 0): 5})


def test_our_layer_goes_above_the_users(tmp_path):
    env = {"VK_INSTANCE_LAYERS": "A:VK_LAYER_UTRACE_gpu:B", "VK_LAYER_PATH": "/theirs",
           "UTRACE": "markers"}
    done = record(tmp_path, "--indirects", "--tracepoints", "+draw,-barrier", "printenv",
                  "VK_INSTANCE_LAYERS", "VK_LAYER_PATH", "UTRACE", "UTRACE_VK_TRACEPOINT", env=env)
    layers, path, words, toggles = done.stdout.splitlines()
    assert layers == "VK_LAYER_UTRACE_gpu:A:B"
    assert path.startswith(str(build().dir)) and path.endswith(":/theirs")
    assert (words, toggles) == ("indirects,markers", "+draw,-barrier")


def test_the_loader_gets_the_folder_of_both_manifests_once(tmp_path):
    manifests = [tmp_path / "layer" / f"VkLayer_utrace_gpu{bits}.json" for bits in ("", ".32")]
    for folder in ("bin", "layer"):
        (tmp_path / folder).mkdir()
    for manifest in manifests:
        manifest.touch()
    utrace = shutil.copy(build().utrace, tmp_path / "bin")
    done = run([utrace, "record", "printenv", "VK_ADD_LAYER_PATH"], cwd=tmp_path)
    assert done.stdout == f"{tmp_path}/layer\n"


@pytest.mark.parametrize("words,message", [
    ([], "no program"), (["--last", "soon", "true"], "'soon'"),
    (["--nonsense", "true"], "nonsense"),
    (["--slow-frame", "5", "true"], "needs --last"), (["-o", "-", "true"], "needs a file"),
    (["--tracepoints", "+drwa", "true"], "'drwa' is no tracepoint")])
def test_wrong_usage(tmp_path, words, message):
    done = record(tmp_path, *words)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


def test_tracepoints_help_lists_the_toggles_and_their_defaults(tmp_path):
    listing = record(tmp_path, "--tracepoints", "help").stdout
    rows = [line.split()[:2] for line in listing.splitlines()]
    assert ["draw", "off"] in rows and ["render_pass", "on"] in rows
