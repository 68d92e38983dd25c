"""Each way of installing gives a working program."""
import shutil

import pytest

from installing import (BUILD_TIMEOUT_S, assert_is_recorded, assert_records_vulkan,
                        assert_traces_itself, build_with_pkg_config, copy_checkout, copy_consumer,
                        needed_libraries)
from support import ROOT, build, need_programs, run


@pytest.fixture
def moved_prefix(tmp_path):
    return shutil.copytree(build().prefix, tmp_path / "moved", symlinks=True)


@pytest.mark.parametrize("module", ["utrace", "utrace-mesa"])
def test_pkg_config_shared(module, tmp_path):
    program = build_with_pkg_config(tmp_path, build().prefix / "lib", module=module)
    assert "libutrace.so.0" in needed_libraries(program)
    assert_traces_itself([program], tmp_path)


def test_pkg_config_static(tmp_path):
    program = build_with_pkg_config(tmp_path, build().prefix / "lib", static=True)
    assert needed_libraries(program) == []
    assert_traces_itself([program], tmp_path)
    assert_is_recorded(build().prefix / "bin/utrace", [program], tmp_path)


def test_generator_dir_is_a_plain_path_where_the_prefix_has_a_space(tmp_path):
    prefix = tmp_path / "a prefix"
    run(["meson", "setup", tmp_path / "out", ROOT, "--prefix", prefix, "--auto-features=disabled",
         "-Dcli=false"], timeout=BUILD_TIMEOUT_S)
    done = run(["pkg-config", "--variable=generator_dir", tmp_path / "out/meson-private/utrace.pc"])
    assert done.stdout == f"{prefix}/share/utrace/generator\n"


def test_the_installed_command_finds_its_layer(tmp_path):
    assert_records_vulkan(build().prefix / "bin/utrace", build().prefix, tmp_path)


def test_a_moved_prefix(moved_prefix, tmp_path):
    program = build_with_pkg_config(tmp_path, moved_prefix / "lib", options=["--define-prefix"])
    assert str(moved_prefix) in run(["ldd", program]).stdout
    assert_is_recorded(moved_prefix / "bin/utrace", [program], tmp_path)

    link = tmp_path / "link-to-utrace"
    link.symlink_to(moved_prefix / "bin/utrace")
    assert_records_vulkan(link, moved_prefix, tmp_path)


def configure_with_cmake(prefix, tmp_path, *options, check=True):
    need_programs("cmake")
    return run(["cmake", "-G", "Ninja", "-S", copy_consumer(tmp_path), "-B", tmp_path / "out",
                "-Werror=dev", f"-DCMAKE_PREFIX_PATH={prefix}", *options], check=check)


def test_cmake(tmp_path):
    prefix = shutil.copytree(build().prefix, tmp_path / "a prefix with spaces", symlinks=True)
    out = tmp_path / "out"
    configure_with_cmake(prefix, tmp_path)
    run(["ninja", "-C", out])
    assert str(build().prefix) not in (out / "build.ninja").read_text()
    assert "libutrace.so.0" in needed_libraries(out / "consumer")
    assert "libutrace.so.0" not in needed_libraries(out / "consumer-static")
    assert_traces_itself([out / "consumer"], tmp_path)
    assert_traces_itself([out / "consumer-static"], tmp_path)

    definitions = tmp_path / "consumer/tracepoints.py"
    definitions.write_text(definitions.read_text().replace('"id"', '"ticket"'))
    run(["ninja", "-C", out])
    assert "ticket" in (out / "consumer_tracepoints/job_tracepoints.h").read_text()


@pytest.mark.parametrize("version", ["0.99", "1"])
def test_cmake_refuses_a_release_that_is_too_old(version, tmp_path):
    done = configure_with_cmake(build().prefix, tmp_path, f"-DWANTED_VERSION={version}",
                                check=False)
    assert done.returncode != 0
    assert f'requested version "{version}"' in " ".join(done.stderr.split())


def test_meson_subproject(tmp_path):
    repository = tmp_path / "utrace.git"
    copy_checkout(repository)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", repository]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
        run([*git, *words])
    source = copy_consumer(tmp_path)
    (source / "subprojects").mkdir()
    (source / "subprojects/utrace.wrap").write_text(
        f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = HEAD\n\n"
        "[provide]\ndependency_names = utrace, utrace-mesa\n")

    out = tmp_path / "out"
    run(["meson", "setup", out, source, "--force-fallback-for=utrace"], timeout=BUILD_TIMEOUT_S)
    for kind in ("shared", "static"):
        run(["meson", "configure", out, f"-Dutrace:default_library={kind}"])
        run(["ninja", "-C", out], timeout=BUILD_TIMEOUT_S)
        for program in (out / "consumer", out / "consumer-mesa"):
            assert ("libutrace.so.0" in needed_libraries(program)) == (kind == "shared")
            assert_traces_itself([program], tmp_path)


def test_every_optional_feature_off(tmp_path):
    prefix = build("minimal").prefix
    assert [name for name in needed_libraries(prefix / "lib/libutrace.so")
            if not name.startswith("ld-linux")] == ["libc.so.6"]
    assert not [path for path in prefix.rglob("*") if "vulkan" in path.name.lower()]
    program = build_with_pkg_config(tmp_path, prefix / "lib")
    assert_traces_itself([program], tmp_path)
    assert_is_recorded(prefix / "bin/utrace", [program], tmp_path)
