"""`utrace doctor`, on the software drivers and on models of real GPUs."""
import json
import shutil

import pytest

from support import build, opencl_env, opengl_env, run, validated, vulkan_env
from support.gpu_model import model_env

CHECKS = ["clock_rate", "resolution", "scaling", "separation", "placement", "results", "overhead"]
NO_DRIVERS = {"VK_ICD_FILENAMES": "/nonexistent.json", "OCL_ICD_VENDORS": "/nonexistent",
              "__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent.json"}


def doctor(env, *options, utrace=None):
    """It finds only the drivers that `env` selects."""
    return run([utrace or build().utrace, "doctor", *options], {**NO_DRIVERS, **env}, 300,
               check=False)


def examine(env, utrace=None):
    """Returns the one device, and its checks by name."""
    done = doctor(env, "--json", utrace=utrace)
    result = json.loads(done.stdout)
    device, = result["devices"]
    assert done.stderr == "" and done.returncode == (0 if result["trusted"] else 1)
    assert device["trusted"] == result["trusted"]
    return device, {check["name"]: check for check in device["checks"]}


def failures(checks):
    return {name: check["text"] for name, check in checks.items() if check["status"] == "fail"}


@pytest.mark.parametrize("stack, name, estimated", [("debian", "llvmpipe", False),
                                                    ("swiftshader", "SwiftShader", True)])
def test_software_drivers_pass(stack, name, estimated):
    device, checks = examine(vulkan_env(stack))
    assert (list(checks), failures(checks), device["messages"]) == (CHECKS, {}, [])
    assert name in device["name"] and device["clock_estimated"] == estimated


@pytest.mark.parametrize("version, named", [(None, "OpenGL 4.5"), ("3.3", "OpenGL ES 3.2")])
def test_llvmpipes_opengl_passes(version, named):
    """Where OpenGL is too old for compute shaders, OpenGL ES may have them."""
    device, checks = examine({**opengl_env(), "__EGL_VENDOR_LIBRARY_FILENAMES": None,
                              "MESA_GL_VERSION_OVERRIDE": version})
    assert (list(checks), failures(checks), device["messages"]) == (CHECKS, {}, [])
    assert device["api"] == "OpenGL" and named in device["driver"]


def test_pocl_passes():
    device, checks = examine({**opencl_env(), "UTRACE_CL_TRACEPOINT": "-all"})
    assert (list(checks), failures(checks), device["messages"]) == (CHECKS, {}, [])
    assert device["api"] == "OpenCL" and "PoCL" in device["driver"]


def test_rusticls_made_up_times_fail():
    device, checks = examine(opencl_env("rusticl"))
    assert failures(checks)["clock_rate"] == "The GPU's clock does not advance."
    assert "made-up profiling times" in device["messages"][0]


def test_a_pipelined_gpu_passes_with_the_models_own_figures(tmp_path):
    users_settings = {"UTRACE_VK_TRACEPOINT": "-all", "UTRACE_SHADERS": tmp_path}
    device, checks = examine({**model_env(model="pipelined"), **users_settings})
    assert list(tmp_path.iterdir()) == []
    heavy = 4 * device["unit_workgroups"]
    assert failures(checks) == {}
    assert checks["scaling"]["value"] == 4
    assert checks["separation"]["value"] == round(heavy / (heavy + 3 * (heavy // 50)), 2)


def test_times_that_do_not_follow_the_work_fail_in_a_second_run_too():
    _, checks = examine(model_env(model="pipelined", groups=10))
    assert failures(checks)["scaling"] == ("Four times the work measures 1.00 times as long, in a "
                                           "second run with longer dispatches.")


@pytest.mark.parametrize("true_period_ns", [2, 0.5])
def test_a_wrong_period_fails_and_is_named(true_period_ns):
    _, checks = examine(model_env(model="pipelined", period_ns=1, true_period_ns=true_period_ns))
    assert "wrong timestamp period: 1 ns, where a tick takes" in failures(checks)["clock_rate"]
    assert checks["clock_rate"]["value"] == pytest.approx(1 / true_period_ns, rel=0.2)


def test_a_wrong_calibration_is_reported_and_worked_around():
    device, checks = examine(model_env(model="pipelined", calibration_offset_ms=11850))
    assert failures(checks) == {} and device["clock_estimated"]
    assert any("calibrated wrongly" in message for message in device["messages"])


def test_a_coarse_clock_fails():
    _, checks = examine(model_env(model="pipelined", period_ns=1_000_000))
    assert "resolution" in failures(checks)


def test_a_lost_device_fails_in_plain_words():
    done = doctor(model_env(lose_at=3))
    assert done.returncode == 1
    assert "  FAIL  It cannot be checked: the device was lost in vkWaitForFences.\n" in done.stdout
    assert "cannot be trusted on this device" in done.stdout


def test_a_missing_layer_fails(tmp_path):
    device, checks = examine(vulkan_env(), shutil.copy(build().utrace, tmp_path))
    assert list(failures(checks)) == ["completeness"]
    assert "the Vulkan layer is not installed" in device["messages"][0]


def test_the_workload_is_valid_vulkan(tmp_path):
    """The workload alone, since the validation layer's cost would be taken for the GPU's."""
    with open(tmp_path / "run", "w+b") as shared:
        shared.truncate(1 << 16)
        done = run([build().utrace, "doctor", "--workload=Vulkan:0"], validated("new"), 300,
                   stdin=shared)
        assert b"llvmpipe" in shared.read()
    assert done.stdout + done.stderr == ""


def test_without_a_device():
    done = doctor({})
    assert (done.returncode, done.stdout.splitlines()) == (1, [
        "Vulkan: no Vulkan driver is installed",
        "OpenGL: no driver offers a device",
        "OpenCL: no OpenCL driver is installed", "There is no device to check."])


def test_without_the_vulkan_library(tmp_path):
    (tmp_path / "libvulkan.so.1").write_text("not a library")
    done = doctor({"LD_LIBRARY_PATH": tmp_path}, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["trusted"], result["devices"]) == (1, False, [])
    assert result["unavailable"][0].startswith("Vulkan: cannot load Vulkan: ")


@pytest.mark.parametrize("word", ["extra", "--workload=Vulkan:0", "--fast"])
def test_wrong_usage(word):
    assert doctor({}, word).returncode == 2
