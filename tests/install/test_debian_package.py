"""The Debian package, installed by dpkg into a root of the test's own."""
from installing import (BUILD_TIMEOUT_S, assert_is_recorded, assert_records_vulkan,
                        build_with_pkg_config)
from support import ROOT, need_programs, run


def test_debian_package(tmp_path):
    need_programs("dpkg-buildpackage", "dh")
    package = run([ROOT / "scripts/build-deb", tmp_path],
                  {"DEB_BUILD_OPTIONS": "noopt noautodbgsym"}, BUILD_TIMEOUT_S).stdout.strip()
    assert "libyajl2" in run(["dpkg-deb", "--field", package, "Depends"]).stdout

    root = tmp_path / "root"
    (root / "var/lib/dpkg/updates").mkdir(parents=True)
    # The root holds no other package: the libraries that it depends on are this machine's.
    dpkg = ["dpkg", f"--root={root}", f"--log={tmp_path}/log", "--force-not-root,depends",
            "--path-include=*"]
    run([*dpkg, "--install", package])
    prefix = root / "usr"
    assert (prefix / "share/man/man1/utrace.1.gz").exists()
    assert (prefix / "share/bash-completion/completions/utrace").exists()

    libdir = next(prefix.glob("lib/*/pkgconfig")).parent
    program = build_with_pkg_config(tmp_path, libdir,
                                    options=[f"--define-variable=prefix={prefix}"])
    assert_is_recorded(prefix / "bin/utrace", [program], tmp_path)
    assert_records_vulkan(prefix / "bin/utrace", prefix, tmp_path)

    run([*dpkg, "--remove", "utrace"])
    assert not prefix.exists()
