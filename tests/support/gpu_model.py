"""Puts a model of a GPU beneath a Vulkan program; tests/vulkan/model/README.md describes them."""
import functools
import json

from .builds import build
from .paths import ROOT
from .vulkan import vulkan_env

MODEL_LAYER = "VK_LAYER_TEST_fake_gpu"


@functools.cache
def model_folder():
    """Builds the layer, and returns the folder of its manifest."""
    library = build().compile(sorted((ROOT / "tests/vulkan/model").glob("*.c")), shared=True,
                              static=True, flags=["-fvisibility=hidden"], libs=["-Wl,-z,nodelete"])
    layer = {"name": MODEL_LAYER, "type": "GLOBAL", "library_path": str(library),
             "api_version": "1.3.0", "implementation_version": "1", "description": "Models a GPU"}
    manifest = library.parent / "fake_gpu.json"
    text = json.dumps({"file_format_version": "1.1.2", "layer": layer})
    if not manifest.exists() or manifest.read_text() != text:
        manifest.write_text(text)
    return library.parent


def model_settings(**settings):
    return {f"FAKE_{name.upper()}": value for name, value in settings.items()}


def model_env(stack="debian", **settings):
    """The variables for lavapipe under a model. `utrace record` puts its own layer above it."""
    return {**vulkan_env(stack), "VK_ADD_LAYER_PATH": str(model_folder()),
            "VK_INSTANCE_LAYERS": MODEL_LAYER, **model_settings(**settings)}
