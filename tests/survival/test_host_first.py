"""The program's descriptors, folder and log are its own."""
import pytest

from support import build, run

EMPTY_NAME = "cannot start a capture: its file name is empty or too long"


def host():
    return build().compile("tests/survival/host.c")


@pytest.mark.parametrize("number", [3, 4])
def test_a_socket_that_took_sysprofs_number_is_left_alone(number):
    assert run([host(), "own_socket"], {"SYSPROF_CONTROL_FD": number}).stderr == ""


@pytest.mark.parametrize("redirection,how,expected", [
    ("", "data", ""), ("", "append", f"utrace: {EMPTY_NAME}\n"), ("2>&-", "append", "")])
def test_a_file_that_took_the_number_of_stderr(tmp_path, redirection, how, expected):
    run(["sh", "-c", f'exec "$@" {redirection}', "sh", host(), "reuses_stderr", how], cwd=tmp_path)
    assert (tmp_path / "data").read_text() == expected


@pytest.mark.parametrize("how,env,folder", [
    ("", {"UTRACE_PFTRACE": "t.pftrace"}, "."), ("capture", {}, "."), ("setenv", {}, "sub")])
def test_a_relative_name_does_not_follow_chdir(tmp_path, how, env, folder):
    start = tmp_path / "100%pure"
    (start / "sub").mkdir(parents=True)
    run([host(), "changes_folder", how], env, cwd=start)
    assert [file.parent for file in tmp_path.rglob("t*.pftrace")] == [start / folder] * 2


def test_the_log_callback_takes_messages_off_stderr():
    done = run([host(), "logs"], {"UTRACE_BUFFER_MB": "lots"})
    assert done.stdout.splitlines() == [
        'first: UTRACE_BUFFER_MB: "lots" is not a whole number from 1 to 1024; using 64',
        f"second: {EMPTY_NAME}"]
    assert done.stderr == f"utrace: {EMPTY_NAME}\n"


def test_a_replaced_callback_is_no_longer_running():
    assert run([host(), "replaces_callback"]).stderr == ""
