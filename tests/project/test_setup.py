"""scripts/setup, against stand-ins for the package tools, so that nothing is really installed."""
import shutil

import pytest

from support import ROOT, run

NEEDED = ["gcc", "libc6-dev", "meson", "ninja-build", "pkg-config", "python3", "zlib1g-dev",
          "libdeflate-dev", "libzstd-dev", "libyajl-dev", "libncurses-dev", "libvulkan-dev",
          "glslang-tools", "mesa-vulkan-drivers", "opencl-c-headers", "khronos-api", "libegl-dev",
          "libgl-dev"]


@pytest.fixture
def setup_demo(tmp_path):
    """Returns the outcome, and the commands that would have changed the machine."""
    def call(missing, *, unknown="", uid=0, sudo=False, install="true"):
        log = tmp_path / "log"
        log.touch()
        states = [f"{'config-files' if name in missing else 'installed'} {name}" for name in NEEDED]
        programs = {
            "id": f"echo {uid}",
            "dpkg-query": "printf '%s\\n' " + " ".join(map(repr, states)),
            "apt-cache": f'[ "$2" = "{unknown}" ] || echo "  Candidate: 1.0"',
            "apt-get": f'echo "apt-get $*" >>{log}; case $* in *install*) {install};; esac',
            **({"sudo": f'printf "sudo " >>{log}; exec "$@"'} if sudo else {}),
        }
        for name, body in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        for name in ("bash", "dirname", "env", "grep", "readlink", "sed", "uname"):
            (tmp_path / name).symlink_to(shutil.which(name))
        done = run([ROOT / "scripts/setup", "demo"], {"PATH": tmp_path}, check=False)
        return done, log.read_text().splitlines()

    return call


def test_does_nothing_when_all_is_there(setup_demo):
    done, commands = setup_demo([], uid=1000)
    assert (done.returncode, done.stdout, done.stderr, commands) == (0, "", "", [])


@pytest.mark.parametrize("uid, through", [(0, ""), (1000, "sudo ")])
def test_names_and_installs_only_what_is_missing(setup_demo, uid, through):
    done, commands = setup_demo(["meson", "libyajl-dev"], uid=uid, sudo=True)
    assert done.returncode == 0
    assert done.stderr.startswith("setup: missing packages: meson libyajl-dev\n")
    assert commands == [
        f"{through}apt-get -qq -y update",
        f"{through}apt-get -qq -y install --no-install-recommends meson libyajl-dev"]


def test_without_root_or_sudo_it_says_what_to_do(setup_demo):
    done, commands = setup_demo(["meson"], uid=1000)
    assert (done.returncode, commands) == (1, [])
    assert "meson" in done.stderr and "as root" in done.stderr


def test_stops_when_the_build_needs_a_package_that_apt_lacks(setup_demo):
    done, commands = setup_demo(["meson", "gcc"], unknown="meson")
    assert (done.returncode, commands) == (1, ["apt-get -qq -y update"])
    assert "apt offers no meson" in done.stderr


def test_shows_why_apt_failed(setup_demo):
    done, _ = setup_demo(["meson"], install="echo 'E: the disk is full'; exit 100")
    assert done.returncode == 1
    assert "E: the disk is full" in done.stderr
