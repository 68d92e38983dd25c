"""Compiles each file of Mesa's that traces, for every driver, with Mesa's own flags."""
import json
import re
from pathlib import Path

from mesa_builds import MESA, files_in

from support.outputs import locked

OPTIONS = [
    "-Dplatforms=wayland,x11", "-Degl=enabled", "-Dgbm=enabled", "-Dfreedreno-kmds=msm,kgsl,virtio",
    "-Dgallium-drivers=freedreno,iris,panfrost,radeonsi,v3d,vc4,virgl,zink",
    "-Dvulkan-drivers=amd,broadcom,freedreno,gfxstream,intel,intel_hasvk,panfrost,virtio",
    "-Dmesa-clc=system", "-Dprecomp-compiler=system", "-Dintel-rt=enabled",
    "-Damdgpu-virtio=true", "-Dbuild-tests=true", "-Db_ndebug=false",
]
TRACES = re.compile(rb"u_trace|(MESA|PAN)_TRACE_|util_(cpu_trace|perfetto|gpuvis|sysprof)_|"
                    rb"_tracepoints\.h|\btrace_(intel|start|end|begin|si)_")
KERNEL_COMPILERS = ["intel_clc", "mesa_clc", "panfrost_compile", "vtn_bindgen", "vtn_bindgen2"]


def write_stand_ins(folder):
    folder.mkdir(exist_ok=True)
    script = Path(__file__).with_name("kernel_compiler.py").read_text()
    for file in (folder / name for name in KERNEL_COMPILERS):
        if not file.exists() or file.read_text() != script:
            file.write_text(script)
            file.chmod(0o755)
    return folder


def compile_tracing_files(mesa):
    """Returns the files that were compiled, those that no build rule names, and the warnings. A
    file that is built for each generation of a GPU is compiled for the newest."""
    objects = {}

    def choose_objects(folder):
        for entry in json.loads((folder / "compile_commands.json").read_text()):
            name = entry["file"].removeprefix("../source/")
            if name in wanted or "tracepoints" in name:
                objects[name] = entry["output"]
        return objects.values()

    with locked(mesa.dir):
        mesa.move_to_utrace()
        wanted = {name for name in files_in(mesa.source) if name.endswith((".c", ".cc", ".cpp"))
                  and TRACES.search((mesa.source / name).read_bytes())}
        path = f"{write_stand_ins(mesa.dir / 'stand-ins')}:{mesa.env['PATH']}"
        done = mesa.ninja("drivers", OPTIONS, choose_objects, {"PATH": path},
                          [MESA / "libraries" / name / "pkgconfig" for name in ("lib", "share")])
    return sorted(objects), sorted(wanted - set(objects)), done.stdout
