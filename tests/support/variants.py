"""The ways in which the project is built for testing."""
import dataclasses

import pytest

from .paths import CACHE, ROOT
from .process import need_programs
from .vulkan import new_stack_dir


@dataclasses.dataclass(frozen=True)
class Variant:
    cc: str = "cc"
    options: tuple = ()  # for Meson
    env: dict = None  # for Meson
    flags: tuple = ()  # for programs that are linked with this build
    runner: tuple = ()  # goes before such a program on a command line


def sanitized(kinds):
    return Variant(options=(f"-Db_sanitize={kinds}", "-Db_lundef=false", "-Doptimization=1"),
                   flags=(f"-fsanitize={kinds}", "-fno-omit-frame-pointer"))


def with_new_vulkan_headers():
    include = f"-I{new_stack_dir() / 'include'}"
    return Variant(options=(f"-Dc_args={include}", "-Doptimization=1"), flags=(include,))


def with_clang():
    need_programs("clang")
    return Variant(cc="clang", env={"CC": "clang"}, options=("--werror", "-Doptimization=0"))


def cross(architecture, cmocka_architecture, loader, runner=()):
    """Its programs name the cross compiler's own C library, so that they need no other."""
    cc = f"{architecture}-linux-gnu-gcc"
    need_programs(cc, *runner)
    cmocka = CACHE / f"cross-cmocka/usr/lib/{cmocka_architecture}-linux-gnu"
    if not cmocka.exists():
        pytest.skip(f"needs cmocka for {architecture}: run scripts/get-cross-cmocka")
    libc = f"/usr/{architecture}-linux-gnu/lib"
    return Variant(
        cc=cc, runner=runner,
        options=(f"--cross-file={ROOT}/packaging/cross/{architecture}.ini", "--werror"),
        flags=("-Werror", f"-L{cmocka}", f"-Wl,-dynamic-linker={libc}/{loader}",
               f"-Wl,--disable-new-dtags,-rpath={libc}:{cmocka}"))


VARIANTS = {
    "default": lambda: Variant(options=("--werror",)),
    "asan": lambda: sanitized("address,undefined"),
    "tsan": lambda: sanitized("thread"),
    "vulkan-new": with_new_vulkan_headers,
    "clang": with_clang,
    "minimal": lambda: Variant(
        options=("--werror", "--auto-features=disabled", "-Dexamples=false", "-Doptimization=0")),
    "aarch64": lambda: cross("aarch64", "aarch64", "ld-linux-aarch64.so.1", ("qemu-aarch64",)),
    "i686": lambda: cross("i686", "i386", "ld-linux.so.2"),
}
