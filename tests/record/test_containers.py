"""`utrace record` in front of bubblewrap, on which Steam's runtime and Flatpak are built."""
import json
import os
import signal
import socket
import tempfile
from pathlib import Path

import pytest

from support import build, need_programs, run, vulkan_env
from support.scopes import Running, counts, traced

FRAMES = 3


@pytest.fixture
def runtime():
    """A stand-in for XDG_RUNTIME_DIR. A socket's path must be short."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def record_in_container(tmp_path, env, *mounts):
    need_programs("bwrap")
    container = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev",
                 "--proc", "/proc"]
    if run([*container, "true"], check=False).returncode != 0:
        pytest.skip("this machine does not allow namespaces")
    demo = build().make("examples/vulkan_demo") / "vulkan-demo"
    return run([build().prefix / "bin/utrace", "record", "-o", tmp_path / "trace", "--", *container,
                *mounts, demo, "--frames", FRAMES], {**vulkan_env(), **env}, 300)


def assert_whole(trace):
    result = json.loads(run([build().utrace, "report", "--json", trace]).stdout)
    counts = {row["name"]: row["count"] for row in result["ranges"]}
    assert (result["frames"], result["dropped"]) == (FRAMES, 0)
    assert (counts["render_pass"], counts["checksum_pixels"]) == (3 * FRAMES, FRAMES)


def test_a_container_with_all_namespaces_of_its_own(tmp_path, runtime):
    record_in_container(tmp_path, {"TMPDIR": runtime})
    assert_whole(tmp_path / "trace")
    assert os.listdir(runtime) == []


def test_a_container_that_shares_only_the_sockets_folder(tmp_path, runtime):
    record_in_container(tmp_path, {"XDG_RUNTIME_DIR": runtime}, "--tmpfs", runtime,
                        "--ro-bind", runtime / "utrace", runtime / "utrace")
    assert_whole(tmp_path / "trace")
    assert os.listdir(runtime / "utrace") == []


def test_a_container_that_shares_only_the_network(tmp_path, runtime):
    record_in_container(tmp_path, {"XDG_RUNTIME_DIR": runtime}, "--share-net", "--tmpfs", runtime)
    assert_whole(tmp_path / "trace")


def test_a_container_that_shares_neither_names_the_folder(tmp_path, runtime):
    done = record_in_container(tmp_path, {"XDG_RUNTIME_DIR": runtime}, "--tmpfs", runtime)
    assert f"a container that does not share {runtime}/utrace\n" in done.stderr
    assert f"{FRAMES} frames on" in done.stdout
    assert "no process reached the recorder" in done.stderr and "container hides" in done.stderr


def test_the_loader_is_given_a_folder_with_our_layer_alone(tmp_path):
    done = run([build().prefix / "bin/utrace", "record", "printenv", "VK_ADD_LAYER_PATH"],
               cwd=tmp_path)
    assert os.listdir(done.stdout.strip()) == ["VkLayer_utrace_gpu.json"]


@pytest.mark.parametrize("folder", ["missing", "long" * 30])
def test_recording_needs_no_socket_file(tmp_path, folder):
    (tmp_path / ("long" * 30)).mkdir()
    demo = build().make("examples/vulkan_demo") / "vulkan-demo"
    run([build().utrace, "record", "-o", tmp_path / "trace", "--", demo, "--frames", FRAMES],
        {**vulkan_env(), "TMPDIR": tmp_path / folder}, 300)
    assert_whole(tmp_path / "trace")


def test_a_program_that_cannot_start_leaves_no_socket(tmp_path, runtime):
    done = run([build().utrace, "record", "./missing"], {"TMPDIR": runtime}, check=False,
               cwd=tmp_path)
    assert (done.returncode, os.listdir(runtime)) == (1, [])


def test_a_network_namespace_of_its_own(tmp_path, runtime):
    unshare = ["unshare", "--map-root-user", "--net"]
    if run([*unshare, "true"], check=False).returncode != 0:
        pytest.skip("this machine does not allow namespaces")
    argv = [*unshare, build().compile("tests/survival/victim.c"), "results", 5]
    run(*traced("recorder", tmp_path / "t", argv, {"TMPDIR": runtime}))
    assert counts(tmp_path / "t") == {"work": 5}


def record_five(trace, env):
    argv = [build().compile("tests/survival/victim.c"), "results", 5]
    run(*traced("recorder", trace, argv, env))
    assert counts(trace) == {"work": 5}


@pytest.mark.parametrize("variable, subfolder", [("TMPDIR", ""), ("XDG_RUNTIME_DIR", "utrace")])
def test_the_next_recorder_removes_a_killed_ones_socket(tmp_path, runtime, variable, subfolder):
    argv = ["sh", "-c", "echo started; read line"]
    with Running(*traced("recorder", tmp_path / "t", argv, {variable: runtime})) as recorder:
        recorder.expect("started")
        os.killpg(recorder.pid, signal.SIGKILL)
    assert len(os.listdir(runtime / subfolder)) == 1
    record_five(tmp_path / "next", {variable: runtime})
    assert os.listdir(runtime / subfolder) == []


def test_a_live_recorder_keeps_its_socket_and_notices_nothing(tmp_path, runtime):
    victim = build().compile("tests/survival/victim.c")
    argv = ["sh", "-c", 'echo started; read line <"$1"; "$0" results 5', victim, tmp_path / "go"]
    os.mkfifo(tmp_path / "go")
    with Running(*traced("recorder", tmp_path / "t", argv, {"TMPDIR": runtime})) as recorder:
        recorder.expect("started")
        sockets = os.listdir(runtime)
        record_five(tmp_path / "other", {"TMPDIR": runtime})
        assert len(sockets) == 1 and os.listdir(runtime) == sockets
        (tmp_path / "go").write_text("\n")
        recorder.finish()
    result = json.loads(run([build().utrace, "report", "--json", tmp_path / "t"]).stdout)
    assert (counts(tmp_path / "t"), result["missing_processes"]) == ({"work": 5}, 0)


def test_only_dead_sockets_with_a_recorders_name_are_removed(tmp_path, runtime):
    def bound(name):
        made = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        made.bind(str(runtime / name))
        return made

    for name in ("other", "utrace-1", "utrace-" + "1" * 17, "utrace-" + "x" * 16):
        bound(name).close()
    (runtime / ("utrace-" + "2" * 16)).touch()
    (runtime / ("utrace-" + "3" * 16)).symlink_to("other")
    if os.geteuid() == 0:
        bound("utrace-" + "4" * 16).close()
        os.chown(runtime / ("utrace-" + "4" * 16), 1, 1)
    with bound("utrace-" + "5" * 16):  # alive, though it does not listen
        kept = set(os.listdir(runtime))
        bound("utrace-" + "6" * 16).close()
        record_five(tmp_path / "t", {"TMPDIR": runtime})
        assert set(os.listdir(runtime)) == kept
