"""Selects one of the software OpenGL drivers."""
from .vulkan import vulkan_env


def opengl_env(driver="llvmpipe"):
    """The variables for "llvmpipe", or for "zink" on lavapipe."""
    env = {"LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": driver, "LP_NUM_THREADS": "1"}
    return {**env, **vulkan_env()} if driver == "zink" else env
