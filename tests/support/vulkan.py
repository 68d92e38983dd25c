"""Selects one of the software Vulkan drivers."""
import platform
from pathlib import Path

import pytest

from .paths import CACHE

VALIDATION = "VK_LAYER_KHRONOS_validation"


def new_stack_dir():
    """conda-forge's current headers, loader, lavapipe and validation layer."""
    folder = CACHE / "vulkan-stack"
    if not (folder / "include").exists():
        pytest.skip("needs conda-forge's Vulkan stack: install micromamba, run scripts/get-vulkan")
    return folder


def driver_env(folder, *names):
    manifests = [Path(folder, name) for name in names if Path(folder, name).exists()]
    if not manifests:
        pytest.skip(f"needs the Vulkan driver {folder}/{names[0]}; run scripts/setup")
    # Mesa's device selection layer would look for a display server.
    return {"VK_ICD_FILENAMES": str(manifests[0]), "NODEVICE_SELECT": "1"}


def lavapipe_env(share):
    return driver_env(share / "vulkan/icd.d", f"lvp_icd.{platform.machine()}.json", "lvp_icd.json")


def vulkan_env(stack="debian"):
    """The variables that select a driver: "debian" or "new" for lavapipe, or "swiftshader"."""
    if stack == "swiftshader":
        return driver_env("/usr/lib/chromium", "vk_swiftshader_icd.json")
    if stack == "debian":
        return lavapipe_env(Path("/usr/share"))
    assert stack == "new", f"unknown Vulkan stack {stack!r}"
    folder = new_stack_dir()
    return {**lavapipe_env(folder / "share"), "LD_LIBRARY_PATH": str(folder / "lib"),
            "XDG_DATA_DIRS": str(folder / "share")}


def validated(stack, host_signals=False):
    """As vulkan_env(), with the validation layer and its synchronisation checks.

    Those checks of Debian's layer (1.3.239) deadlock any program in which one thread's
    vkSignalSemaphore ends another's fence wait. With `host_signals`, only the new stack has them.
    """
    env = {**vulkan_env(stack), "VK_INSTANCE_LAYERS": VALIDATION}
    if stack == "new":
        env["VK_LAYER_VALIDATE_SYNC"] = "1"
    elif not host_signals:
        env["VK_LAYER_ENABLES"] = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"
    return env


def stacked_layers(stack, *, above, validate, below, host_signals):
    """As validated(), between the layers `above` and `below`, which map names to folders.
    Old loaders order layers as they find them, and new ones as they are named."""
    env = validated(stack, host_signals)
    folder = env.get("XDG_DATA_DIRS", "/usr/share") + "/vulkan/explicit_layer.d"
    layers = {**above, **({VALIDATION: folder} if validate else {}), **below}
    return {**env, "VK_LAYER_PATH": ":".join(map(str, layers.values())),
            "VK_INSTANCE_LAYERS": ":".join(layers)}
