"""Builds of Mesa's real source, with its own u_trace and with utrace.

They are kept in the cache folder, which every checkout shares, and Ninja brings them up to date.
"""
import filecmp
import functools
import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support import build, need_programs, run
from support.outputs import locked
from support.paths import CACHE
from support.process import PATH

MESA = CACHE / "mesa"
SOURCE = Path(os.environ.get("UTRACE_TEST_MESA", MESA / "trixie"))
TIMEOUT_S = 3000
COMMON = ["--wrap-mode=nodownload", "-Dbuildtype=plain", "-Dglx=disabled", "-Dllvm=disabled",
          "-Dzstd=disabled"]
TURNIP = ["-Dplatforms=", "-Degl=disabled", "-Dgbm=disabled", "-Dopengl=false",
          "-Dgallium-drivers=", "-Dvulkan-drivers=freedreno", "-Dtools=drm-shim"]
DRIVER = "src/freedreno/vulkan/libvulkan_freedreno.so"
SHIM = "src/freedreno/drm-shim/libfreedreno_noop_drm_shim.so"


def files_in(tree):
    """Their paths from the top of the tree."""
    found = set()
    for folder, folders, names in os.walk(tree):
        folders[:] = [name for name in folders if name not in (".git", "__pycache__")]
        found.update(os.path.relpath(os.path.join(folder, name), tree) for name in names)
    return found


def link_or_copy(source, copy):
    try:
        os.link(source, copy)
    except OSError:
        shutil.copy2(source, copy)


def clone(tree, copy):
    """A cheap copy, for tools that replace files and never write into them."""
    shutil.copytree(tree, copy, symlinks=True, copy_function=link_or_copy,
                    ignore=shutil.ignore_patterns(".git", "__pycache__"))
    return copy


def differences(before, after):
    old, new = files_in(before), files_in(after)
    return sorted((old ^ new) | {name for name in old & new if (before / name).exists()
                                 and not filecmp.cmp(before / name, after / name)})


def mirror(wanted, folder):
    """Touches only the files that differ, so that Ninja rebuilds no more than it must."""
    for name in differences(wanted, folder):
        (folder / name).unlink(missing_ok=True)
        if (wanted / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(wanted / name, folder / name, follow_symlinks=False)


class Mesa:
    """`pristine` is the source as released, and `source` the copy that is built."""

    def __init__(self):
        self.pristine = SOURCE
        if not (self.pristine.exists() and (MESA / "tools/bin/meson").exists()):
            pytest.skip("needs Mesa's source: install micromamba, run scripts/get-mesa")
        need_programs("bison", "flex")
        self.version = (self.pristine / "VERSION").read_text().strip()
        self.release = tuple(map(int, self.version.split(".")[:2]))
        self.dir = MESA / "builds" / self.version
        self.source, self.prefix = self.dir / "source", self.dir / "prefix"
        self.products = build().dir / "mesa" / self.version
        self.products.mkdir(parents=True, exist_ok=True)
        self.env = {"PATH": f"{MESA / 'tools/bin'}:{PATH}", "CC": "cc", "CXX": "c++"}

    def use_utrace(self, tree, *options, check=True):
        """Runs the installed script."""
        prefix = build().prefix
        return run([prefix / "bin/utrace-use-in-mesa", *options, tree],
                   {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}, 300, check)

    def ninja(self, name, options, targets, env=None, pkgconfig=()):
        """Configures the build folder `name` unless it has these options, and builds `targets`,
        which may be a function of that folder."""
        folder, env = self.dir / name, {**self.env, **(env or {})}
        paths = ",".join(map(str, [self.prefix / "lib/pkgconfig", *pkgconfig]))
        options = [*COMMON, *options, f"-Dpkg_config_path={paths}"]
        stamp = folder / "options.json"
        if not stamp.exists() or json.loads(stamp.read_text()) != options:
            shutil.rmtree(folder, ignore_errors=True)
            run(["meson", "setup", folder, self.source, *options], env, TIMEOUT_S)
            stamp.write_text(json.dumps(options))
        run(["ninja", "-C", folder, "build.ninja"], env, TIMEOUT_S)
        targets = targets(folder) if callable(targets) else targets
        return run(["ninja", "-C", folder, "-k", "0", "--quiet", *targets], env, TIMEOUT_S)

    def _build_turnip(self, into):
        # To the compiler and pkg-config, utrace looks installed in the system. Commands are then
        # the same with and without it, and only files that include its headers are compiled twice.
        headers = self.prefix / "include"
        self.ninja("turnip", TURNIP, [DRIVER, SHIM],
                   {"CPATH": headers, "PKG_CONFIG_SYSTEM_INCLUDE_PATH": f"{headers}:/usr/include"})
        into.mkdir(exist_ok=True)
        for product in (DRIVER, SHIM):
            shutil.copy(self.dir / "turnip" / product, into)
        return into

    @functools.cached_property
    def stock_turnip(self):
        """A folder with the driver on Mesa's own u_trace, and the shim."""
        states = {name: (SOURCE / name).lstat() for name in sorted(files_in(SOURCE))}
        key = [COMMON, TURNIP,
               [(name, state.st_size, int(state.st_mtime)) for name, state in states.items()]]
        stock = self.dir / f"stock-{hashlib.sha1(repr(key).encode()).hexdigest()[:12]}"
        with locked(self.dir):
            if not stock.exists():
                self._set_source(self.pristine)
                self._build_turnip(self.dir / "stock").rename(stock)
        return stock

    def _set_source(self, wanted):
        if self.source.exists():
            mirror(wanted, self.source)
        else:
            clone(wanted, self.source)

    def move_to_utrace(self):
        """With the lock held: installs this checkout's utrace, and edits the source for it."""
        with tempfile.TemporaryDirectory(dir=self.dir) as scratch:
            installed = Path(scratch, "prefix")
            shutil.copytree(build().prefix, installed, ignore=shutil.ignore_patterns("bin"))
            for module in installed.glob("lib/pkgconfig/*.pc"):
                module.write_text(module.read_text().replace(str(build().prefix), str(self.prefix)))
            mirror(installed, self.prefix)
            moved = clone(self.pristine, Path(scratch, "mesa"))
            self.use_utrace(moved, "--force")
            self._set_source(moved)

    @functools.cached_property
    def utrace_turnip(self):
        """A folder with the driver on utrace, and the shim."""
        assert self.stock_turnip.exists()
        with locked(self.dir):
            self.move_to_utrace()
            return self._build_turnip(self.products)

    def turnip_env(self, driver, *, executes=True):
        """The variables that run a program on `driver`, one of the two folders above."""
        manifest = self.products / f"{driver.name}.json"
        manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": {
            "library_path": str(driver / Path(DRIVER).name), "api_version": "1.3.0"}}))
        sources = ["adreno.c"] * executes + ["drain.c"] * (driver == self.stock_turnip)
        preloads = [build().compile(f"tests/mesa/{source}", shared=True, flags=["-Wl,--as-needed"])
                    for source in sources] + [driver / Path(SHIM).name]
        return {"VK_ICD_FILENAMES": manifest, "NODEVICE_SELECT": "1", "TU_DEBUG": "gmem",
                "MESA_VK_WSI_DEBUG": "sw", "MESA_SHADER_CACHE_DISABLE": "true",
                "LD_PRELOAD": " ".join(map(str, preloads)), "LD_LIBRARY_PATH": build().dir / "src"}


mesa = functools.cache(Mesa)
