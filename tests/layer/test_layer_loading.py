"""The layer as the loader and the environment see it."""
import re
import shutil

from layered import scenes
from support import build, run, vulkan_env


def run_scene(env, **options):
    return run([scenes("default"), "dispatches"], {**vulkan_env(), **build().layer_env, **env},
               **options)


def test_it_exports_only_the_entry_point_and_needs_no_vulkan():
    library = build().make("layer") / "libVkLayer_utrace_gpu.so"
    symbols = run(["nm", "--dynamic", "--defined-only", "--just-symbols", library]).stdout
    assert symbols.split() == ["vkNegotiateLoaderLayerInterfaceVersion"]
    assert not re.search(r"NEEDED.*vulkan", run(["readelf", "-d", library]).stdout)


def test_it_prints_without_a_recorder():
    text = run_scene({"UTRACE": "print,indirects"}).stdout
    assert "start_compute: groups_x=2, groups_y=3, groups_z=4, local_size_x=4, " in text
    assert "start_compute_indirect: groups_x=5, groups_y=6, groups_z=7, local_size_x=4, " in text


def test_it_leaves_mesas_variables_to_mesa(tmp_path):
    mesa = {"MESA_GPU_TRACES": "print", "MESA_GPU_TRACEFILE": tmp_path / "mesa.txt"}
    done = run_scene(mesa, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("", "")
    assert "start_compute" in run_scene({**mesa, "UTRACE": "print"}).stdout
    assert list(tmp_path.iterdir()) == []


def test_a_misspelt_toggle_is_named():
    done = run_scene({"UTRACE": "print", "UTRACE_VK_TRACEPOINT": "+drew"})
    assert done.stderr.count("drew") == 1 and "render_pass" in done.stderr


def test_an_installation_can_be_moved(tmp_path):
    moved = shutil.copytree(build().prefix, tmp_path / "moved", symlinks=True)
    done = run_scene({"UTRACE": "print", "VK_ADD_LAYER_PATH": None, "VK_LOADER_DEBUG": "layer",
                      "XDG_DATA_DIRS": moved / "share"})
    assert "start_compute" in done.stdout
    assert re.search(f"Loading layer library {re.escape(str(moved))}/", done.stderr)


def test_a_32_bit_build_beside_it_is_offered_and_passed_over(tmp_path):
    prefix = shutil.copytree(build().prefix, tmp_path / "prefix", symlinks=True)
    for name in ("VkLayer_utrace_gpu.32.json", "libVkLayer_utrace_gpu.so"):
        shutil.copy(build("i686").make("layer") / name, prefix / "share/utrace/vulkan")
    record = [prefix / "bin/utrace", "record", "-o", tmp_path / "trace.pftrace", "--"]
    assert run([*record, "printenv", "VK_ADD_LAYER_PATH"]).stdout == \
        f"{prefix}/share/utrace/vulkan\n"
    assert "compute_indirect" in run([*record, scenes("default"), "dispatches"],
                                     vulkan_env()).stderr
