"""What the OpenCL layer times: its toggles, its ranges, and the functions that enqueue each."""
from __future__ import annotations

from typing import Mapping, NamedTuple, Sequence


class Arg(NamedTuple):
    name: str
    value: str  # a member of struct ut_cl_work
    type: str = "uint64_t"
    format: str = '%" PRIu64 "'
    unit: str | None = None


class Range(NamedTuple):
    name: str
    toggle: str
    args: Sequence[Arg]
    # For each function: a C expression of its parameters, which gives the struct ut_cl_work.
    functions: Mapping[str, str]
    role: str = "transfer"


# All are on by default. Where Vulkan has the same kind of work, the toggle has the same name.
TOGGLES = {
    "compute": "kernels",
    "upload": "writes of buffers and images",
    "readback": "reads of buffers and images",
    "copy_buffer": "copies between buffers",
    "copy_image": "copies between images",
    "copy_buffer_to_image": "copies from buffers to images",
    "copy_image_to_buffer": "copies from images to buffers",
    "fill_buffer": "buffer fills",
    "clear": "image fills",
    "map": "maps, unmaps and migrations of memory",
}

KERNEL_NAME = Arg("shader_name", "kernel->name", "const char *", "%s")
KERNEL = [
    KERNEL_NAME,
    Arg("shader", "kernel->hash", format='%016" PRIx64 "', unit="id"),
    *(Arg(f"global_size_{axis}", f"size[{i}]") for i, axis in enumerate("xyz")),
    *(Arg(f"local_size_{axis}", f"local_size[{i}]") for i, axis in enumerate("xyz")),
]
BYTES = [Arg("bytes", "bytes", unit="bytes")]
REGION = [Arg(name, f"size[{i}]", unit="pixels")
          for i, name in enumerate(["width", "height", "depth"])]
IMAGE = BYTES + REGION
# A driver may map memory without moving it. With the unit, the report would give that a rate.
MAPPED = [Arg("bytes", "bytes")]

SIZE, RECT, NOTHING = "ut_cl_bytes_work(size)", "ut_cl_rect_work(region)", "(struct ut_cl_work){0}"


def image(parameter: str) -> str:
    return f"ut_cl_image_work({parameter}, region)"


RANGES = [
    Range("kernel", "compute", KERNEL, {
        "clEnqueueNDRangeKernel":
            "ut_cl_kernel_work(kernel, work_dim, global_work_size, local_work_size)",
        "clEnqueueTask": "ut_cl_kernel_work(kernel, 1, &(size_t){1}, &(size_t){1})",
    }, role="dispatch"),
    Range("native_kernel", "compute", [], {"clEnqueueNativeKernel": NOTHING}, role="dispatch"),
    Range("read_buffer", "readback", BYTES,
          {"clEnqueueReadBuffer": SIZE, "clEnqueueReadBufferRect": RECT}),
    Range("write_buffer", "upload", BYTES,
          {"clEnqueueWriteBuffer": SIZE, "clEnqueueWriteBufferRect": RECT}),
    Range("copy_buffer", "copy_buffer", BYTES,
          {"clEnqueueCopyBuffer": SIZE, "clEnqueueCopyBufferRect": RECT,
           "clEnqueueSVMMemcpy": SIZE}),
    Range("fill_buffer", "fill_buffer", BYTES,
          {"clEnqueueFillBuffer": SIZE, "clEnqueueSVMMemFill": SIZE}),
    Range("read_image", "readback", IMAGE, {"clEnqueueReadImage": image("image")}),
    Range("write_image", "upload", IMAGE, {"clEnqueueWriteImage": image("image")}),
    Range("copy_image", "copy_image", IMAGE, {"clEnqueueCopyImage": image("src_image")}),
    Range("fill_image", "clear", IMAGE, {"clEnqueueFillImage": image("image")}),
    Range("copy_image_to_buffer", "copy_image_to_buffer", IMAGE,
          {"clEnqueueCopyImageToBuffer": image("src_image")}),
    Range("copy_buffer_to_image", "copy_buffer_to_image", IMAGE,
          {"clEnqueueCopyBufferToImage": image("dst_image")}),
    Range("map_buffer", "map", MAPPED, {"clEnqueueMapBuffer": SIZE, "clEnqueueSVMMap": SIZE}),
    Range("map_image", "map", MAPPED + REGION, {"clEnqueueMapImage": image("image")}),
    Range("unmap", "map", [], {"clEnqueueUnmapMemObject": NOTHING, "clEnqueueSVMUnmap": NOTHING}),
    Range("migrate", "map", [],
          {"clEnqueueMigrateMemObjects": NOTHING, "clEnqueueSVMMigrateMem": NOTHING}),
]

# The other functions that enqueue something. They move no data and run no code on the device.
LEFT_OUT = """clEnqueueMarker clEnqueueMarkerWithWaitList clEnqueueBarrier
              clEnqueueBarrierWithWaitList clEnqueueWaitForEvents clEnqueueSVMFree""".split()
