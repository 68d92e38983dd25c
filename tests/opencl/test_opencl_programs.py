"""Programs that others wrote, on PoCL."""
import re
import sys

import pytest

from opencl_runs import HERE, record
from support import build, need_programs, opencl_env, run

FFMPEG = ["ffmpeg", "-v", "error", "-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl",
          "-f", "lavfi", "-i", "testsrc=s=160x120:r=10:d=0.5",
          "-vf", "format=rgba,hwupload,avgblur_opencl,hwdownload,format=rgba",
          "-f", "framemd5", "-"]


def test_ffmpeg_keeps_its_pixels_and_has_its_kernels_and_transfers(tmp_path):
    need_programs("ffmpeg")
    trace = record(tmp_path, FFMPEG)
    trace.assert_complete()
    assert trace.stdout == run(FFMPEG, opencl_env(), 300).stdout
    assert trace.counts == dict.fromkeys(
        ["write_image", "avgblur_horiz", "avgblur_vert", "read_image"], 5)
    assert trace.values("read_image", "bytes") == [str(160 * 120 * 4)] * 5


def test_ffmpegs_kernels_have_the_times_that_a_layer_of_the_users_reads(tmp_path):
    need_programs("ffmpeg")
    witness = build().compile(HERE / "witness.c", shared=True)
    trace = record(tmp_path, FFMPEG, env={"OPENCL_LAYERS": witness})
    kernels = [f"{row['name']} {row['dur']}" for row in trace.ranges if "blur" in row["name"]]
    assert len(kernels) == 10 and kernels == re.findall(r"witness: (.*)", trace.stderr)


@pytest.mark.parametrize("users", ["", ":/one.so", ":/one.so:/two.so"])
@pytest.mark.parametrize("after", [[], ["NEXT=1"]])
def test_a_programs_children_inherit_every_layer(users, after):
    """The loader cuts the variable at each colon as it reads it."""
    layers = f"{build().make('opencl')}/libutrace-opencl.so{users}"
    starts_a_child = ("import ctypes, os; ctypes.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, 0, 0); "
                      "os.system('echo $OPENCL_LAYERS')")
    done = run(["env", f"OPENCL_LAYERS={layers}", *after, sys.executable, "-c", starts_a_child],
               opencl_env(), 300)
    assert done.stdout == layers + "\n"


def test_clpeak(tmp_path):
    need_programs("clpeak")
    trace = record(tmp_path, ["clpeak", "--kernel-latency"])
    trace.assert_complete()
    assert trace.counts == {"global_bandwidth_v1_local_offset": 20002}
