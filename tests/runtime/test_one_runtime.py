"""The layer beside a program's own utrace: shared or static, today's or the last release's."""
import functools
import re
import sys

import pytest

from support import ROOT, build, run, vulkan_env
from support.scopes import column, counts, slices, traced

sys.path.insert(0, str(ROOT / "tests/release"))
from released import last_release  # noqa: E402

FRAMES = 5
SECOND_COPY = 100_000_000
OLD_COPY = 41 * SECOND_COPY


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """Returns tests/runtime/both.c, linked in one of the ways that the tests name."""
    @functools.cache
    def link(way):
        flags = ["-rdynamic"] if "exported" in way else []
        if not way.startswith("old"):
            return build().compile("tests/runtime/both.c", vkx=True, static="static" in way,
                                   flags=flags)
        prefix, program = last_release().prefix, tmp_path_factory.mktemp("old") / "both"
        library = ([prefix / "lib/libutrace.a", "-lz", "-lsysprof-capture-4"]
                   if "static" in way else
                   [f"-L{prefix}/lib", "-lutrace", f"-Wl,-rpath,{prefix}/lib"])
        run(["cc", "-D_GNU_SOURCE", f"-I{prefix}/include", ROOT / "tests/runtime/both.c", *flags,
             *(ROOT / "examples/common").glob("*.c"), *library, "-lvulkan", "-o", program])
        return program
    return link


def submission_ids(trace, name):
    return column(trace, "select extract_arg(arg_set_id, 'debug.submission_id') from slice "
                         f"where name = '{name}' order by ts")


def run_with_layer(program, trace, *arguments):
    return run([program, FRAMES, *arguments],
               {**vulkan_env(), **build().layer_env, "UTRACE_PFTRACE": trace}, timeout=30)


def test_a_dynamically_linked_program_shares_one_file_and_one_id_space(both, tmp_path):
    trace = tmp_path / "t.pftrace"
    assert run_with_layer(both("shared"), trace).stderr == ""
    assert list(tmp_path.iterdir()) == [trace]
    assert submission_ids(trace, "own submit") == [1, 3, 5, 7, 9]
    assert submission_ids(trace, "vkQueueSubmit") == [2, 4, 6, 8, 10]
    assert counts(trace)["cmd_buffer"] == FRAMES


@pytest.mark.parametrize("way,own_base,layers_base", [
    ("static", 0, SECOND_COPY), ("static exported", 0, SECOND_COPY), ("old shared", OLD_COPY, 0),
    ("old static", OLD_COPY, 0), ("old static exported", OLD_COPY, 0)])
def test_another_copy_beside_the_layer_has_its_own_ids(both, tmp_path, way, own_base, layers_base):
    trace = tmp_path / "t.pftrace"
    run(*traced("recorder", trace, [both(way), FRAMES], vulkan_env()))
    numbers = range(1, FRAMES + 1)
    assert submission_ids(trace, "own submit") == [own_base + n for n in numbers]
    assert submission_ids(trace, "vkQueueSubmit") == [layers_base + n for n in numbers]
    assert slices(trace)["vkQueueSubmit", 1] == counts(trace)["cmd_buffer"] == FRAMES


@pytest.mark.parametrize("way", ["old shared", "old static exported"])
def test_no_call_of_todays_code_reaches_another_release(both, tmp_path, way):
    """The old library is also first on LD_LIBRARY_PATH, as a game's launcher would have it."""
    env = {**vulkan_env(), "LD_LIBRARY_PATH": last_release().prefix / "lib", "LD_BIND_NOW": 1,
           "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": tmp_path / "bindings"}
    run(*traced("recorder", tmp_path / "t.pftrace", [both(way), 1], env))
    log = "".join(file.read_text() for file in tmp_path.glob("bindings.*"))
    bindings = re.findall(r"binding file (\S+) \S+ to (\S+) .* `((?:u_trace|ut)_\w+)'", log)
    ours = str(build().dir / "layer")
    from_ours = [(target, name) for source, target, name in bindings if source.startswith(ours)]
    assert len(from_ours) > 20
    # The library looks at these two only to learn that they are not its own.
    assert {name for target, name in from_ours if not target.startswith(ours)} == {
        "u_trace_cpu_state", "u_trace_this_thread"}


@pytest.mark.parametrize("way,files", [("shared", 1), ("static", 2), ("old static", 2)])
def test_pthread_exit_from_main_ends_a_process_with_the_layer(both, tmp_path, way, files):
    assert run_with_layer(both(way), tmp_path / "t.pftrace", "leave").stdout == "finished\n"
    found = [counts(trace) for trace in tmp_path.iterdir()]
    assert len(found) == files
    for name in ("own submit", "cmd_buffer"):
        assert sum(ranges.get(name, 0) for ranges in found) == FRAMES


@pytest.mark.parametrize("host_flags", [["-DTRACED"], []], ids=["two copies", "loaded by a thread"])
def test_the_process_ends_once_and_after_its_last_thread(tmp_path, host_flags):
    host = build().compile("tests/runtime/last_thread.c", flags=host_flags, static=True)
    plugin = build().compile("tests/cpu/plugin.c", shared=True, static=True)
    # Threads inherit the program's name, and this one looks like those of utrace's own.
    program = tmp_path / "utrace-demo"
    program.symlink_to(host)
    done = run([program, plugin], {"UTRACE_PFTRACE": tmp_path / "t.pftrace"}, timeout=30)
    assert done.stdout == "exit handler\n"
    assert sum(slices(trace).get(("plugin_work", 0), 0)
               for trace in tmp_path.glob("*.pftrace")) == 2


def test_only_one_module_has_fork_and_exit_handlers():
    handlers = re.compile(r"\b(pthread_atfork|atexit)\([^)]|__attribute__\(\(destructor")
    files = [file for folder in ("src", "interpose", "layer")
             for file in (ROOT / folder).rglob("*.c")]
    assert [file.name for file in files if handlers.search(file.read_text())] == ["lifecycle.c"]


@pytest.mark.parametrize("link", ["static", "shared"])
def test_todays_plugin_in_a_host_with_the_last_releases_scopes(tmp_path, link):
    """The host exports its static copy, or its inline code runs on today's shared library."""
    prefix, host, trace = last_release().prefix, tmp_path / "host", tmp_path / "t.pftrace"
    library = ([prefix / "lib/libutrace.a", "-lz", "-lsysprof-capture-4", "-rdynamic"]
               if link == "static" else [f"-L{prefix}/lib", "-lutrace"])
    run(["cc", "-O2", "-DTRACED", f"-I{prefix}/include", ROOT / "tests/cpu/plugin_host.c", *library,
         "-o", host])
    plugin = build().compile("tests/cpu/plugin.c", shared=True)
    run(*traced("recorder", trace, [host, plugin], {"LD_LIBRARY_PATH": build().dir / "src"}))
    found = slices(trace)
    assert (found["host", 0], found["plugin_work", 1], sum(found.values())) == (3, 3, 9)
