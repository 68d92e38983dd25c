"""Prints the path of the vk.xml that belongs to the Vulkan headers that a compiler finds."""
from __future__ import annotations

import argparse
import re
import subprocess
import sys
from pathlib import Path

from registry import Registry

PROBE = "#include <vulkan/vulkan_core.h>\nVK_HEADER_VERSION\n"


def find_header(compiler: list[str]) -> tuple[Path, int]:
    """The preprocessor's line markers name the header, and its last word is the version."""
    text = subprocess.run([*compiler, "-w", "-E", "-x", "c", "-"], input=PROBE, text=True,
                          stdout=subprocess.PIPE, check=True).stdout
    path = re.findall(r'^# \d+ "(.*vulkan_core\.h)"', text, re.MULTILINE)[0]
    return Path(path).resolve(), int(re.sub(r"(?m)^#.*", "", text).split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", help="where it is, or an empty argument to look for it")
    parser.add_argument("compiler", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    header, version = find_header(options.compiler)
    prefix = header.parent.parent.parent
    # An installation of the headers has the first, and a checkout of Vulkan-Headers the second.
    candidates = ([Path(options.registry)] if options.registry else
                  [prefix / "share/vulkan/registry/vk.xml", prefix / "registry/vk.xml"])
    path = next((each for each in candidates if each.is_file()), None)
    if not path:
        sys.exit(f"there is no {candidates[0]}, the registry of {header}")
    found = Registry(path).header_version
    if found != version:
        sys.exit(f"{path} has header version {found}, but {header} has {version}")
    print(path.resolve())


if __name__ == "__main__":
    main()
