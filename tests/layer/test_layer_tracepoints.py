"""Every tracepoint, with its arguments. A "-" stands for an empty value."""
import re

import pytest

from layered import STACKS, play, scenes
from support import run, vulkan_env

on_both_stacks = pytest.mark.parametrize("stack", STACKS)
GROUPS = "groups_x groups_y groups_z"
LOCAL_SIZE = "local_size_x local_size_y local_size_z"
VERTICES = "vertices instances first_vertex first_instance"
INDICES = "indices instances first_index vertex_offset first_instance"
RGBA, BGRA = "R8G8B8A8_UNORM", "B8G8R8A8_UNORM"


@on_both_stacks
def test_dispatches(tmp_path, stack):
    trace = play(tmp_path, "dispatches", stack)
    assert trace.values("compute", f"{GROUPS} {LOCAL_SIZE} pipeline") == [
        "2 3 4 4 2 1 idle", "8 9 10 4 2 3 -"]
    assert trace.values("compute_indirect", f"{GROUPS} {LOCAL_SIZE} pipeline") == [
        "5 6 7 4 2 1 idle", "1 2 3 4 2 1 idle"]
    assert trace.values("cmd_buffer", "usage debug_name") == ["ONE_TIME_SUBMIT setup", "NONE -"]
    scopes = trace.scopes
    del scopes["thread_times"]
    assert scopes == {
        "vkCreateDevice": 1, "vkCreateShaderModule": 6, "vkCreateGraphicsPipelines": 2,
        "vkCreateComputePipelines": 2, "vkAllocateMemory": 3, "vkMapMemory": 1, "vkFreeMemory": 3,
        "vkQueueSubmit": 2, "vkWaitForFences": 1, "vkQueueWaitIdle": 1, "vkDeviceWaitIdle": 2,
        "gpu_allocation": 12}


def test_a_hash_follows_the_shader_and_its_constants_across_runs_and_drivers(tmp_path):
    first, second = (play(tmp_path, "dispatches", stack, validate=False).values("compute", "shader")
                     for stack in STACKS)
    assert first == second
    assert len({*first, "0" * 16}) == 3
    assert re.fullmatch("[0-9a-f]{16}", first[0])


def test_indirect_arguments_are_unknown_unless_asked_for(tmp_path):
    trace = play(tmp_path, "dispatches", "debian", words="")
    assert trace.values("compute_indirect", GROUPS) == ["? ? ?"] * 2


@on_both_stacks
def test_draws(tmp_path, stack):
    trace = play(tmp_path, "draws", stack)
    assert trace.values("draw", f"{VERTICES} pipeline") == ["3 2 4 5 dots"]
    assert trace.values("draw_indexed", INDICES) == ["6 2 3 -1 7"]
    assert trace.values("draw_indirect", f"draws {VERTICES}") == ["2 6 2 3 4", "0 ? ? ? ?"]
    assert trace.values("draw_indexed_indirect", f"draws {INDICES}") == ["1 9 5 7 -8 10"]
    assert trace.values("draw_indirect_count", f"max_draws draws {VERTICES}") == ["2 1 6 2 3 4"]
    assert trace.values("draw_indexed_indirect_count", f"max_draws draws {INDICES}") == [
        "3 1 9 5 7 -8 10"]
    assert trace.values("draw_multi", "draws instances vertices") == ["2 4 12"]
    assert trace.values("draw_multi_indexed", "draws instances indices") == ["2 5 12"]
    assert trace.values("clear_attachments", "attachments rects aspects pixels") == ["1 1 COLOR 15"]
    assert trace.values("render_pass", "width height layers samples color_formats depth_format "
                                       "load_op store_op subpasses view_mask flags draws") == [
        f"32 16 1 1 {RGBA} UNDEFINED CLEAR STORE 1 0x0 NONE 11"]
    assert {found.parent for found in trace.ranges if "draw" in found.name} == {"render_pass"}


def test_draws_and_barriers_are_off_by_default_and_toggles_apply_in_order(tmp_path):
    assert play(tmp_path, "draws", "debian", tracepoints="").counts == {
        "cmd_buffer": 2, "render_pass": 1, "clear_attachments": 1, "update_buffer": 2}
    assert play(tmp_path, "draws", "debian", tracepoints="-all,+clear,barrier").counts == {
        "clear_attachments": 1, "barrier": 5}


@on_both_stacks
def test_buffers(tmp_path, stack):
    trace = play(tmp_path, "buffers", stack)
    assert trace.values("fill_buffer", "bytes value") == ["920 0xabc"]
    assert trace.values("update_buffer", "bytes") == ["8"]
    assert trace.values("copy_buffer", "regions bytes") == ["2 30", "1 40", "1 40"]
    assert trace.values("copy_query_results", "queries") == ["1"]


@on_both_stacks
def test_images(tmp_path, stack):
    trace = play(tmp_path, "images", stack)
    clear = "format layout aspects ranges width height samples"
    assert trace.values("clear_color", clear) == [f"{RGBA} GENERAL COLOR 1 32 16 4"]
    assert trace.values("clear_depth_stencil", clear) == [
        "D16_UNORM TRANSFER_DST_OPTIMAL DEPTH 1 32 16 1"]
    pair = "src_format dst_format src_layout dst_layout regions"
    assert trace.values("copy_image", f"{pair} width height texels samples") == [
        f"{RGBA} {BGRA} GENERAL GENERAL 1 4 3 24 1"] * 2
    assert trace.values("resolve", f"{pair} width height texels samples") == [
        f"{RGBA} {RGBA} GENERAL GENERAL 1 4 3 12 4"] * 2
    assert trace.values("blit", f"{pair} src_width src_height dst_width dst_height layers filter"
                        ) == [f"{RGBA} {BGRA} GENERAL GENERAL 1 8 6 4 3 2 LINEAR"] * 2
    copy = "format layout regions width height texels"
    assert trace.values("copy_buffer_to_image", copy) == [f"{BGRA} GENERAL 1 4 3 24"] * 2
    assert trace.values("copy_image_to_buffer", copy) == [f"{RGBA} GENERAL 1 4 3 24"] * 2
    assert trace.values("copy_buffer_to_image", "bytes") == ["96"] * 2


@on_both_stacks
def test_barriers(tmp_path, stack):
    trace = play(tmp_path, "barriers", stack, tracepoints="all")
    keys = ("src_stages dst_stages src_access dst_access memory_barriers buffer_barriers "
            "image_barriers old_layout new_layout")
    old = ("COMPUTE_SHADER VERTEX_SHADER|COMPUTE_SHADER SHADER_WRITE UNIFORM_READ 1 0 0 "
           "UNDEFINED UNDEFINED")
    assert trace.values("barrier", keys)[1:] == [
        old, "COMPUTE_SHADER|COPY BLIT NONE NONE 0 1 1 GENERAL COLOR_ATTACHMENT_OPTIMAL"]
    assert trace.values("wait_events", f"events {keys}") == [
        f"1 {old}", "1 COPY BLIT NONE NONE 0 1 0 UNDEFINED UNDEFINED"]


@on_both_stacks
def test_labels(tmp_path, stack):
    trace = play(tmp_path, "labels", stack)
    text = 'say "cheese" \\ é'
    assert trace.counts == {"cmd_buffer": 3, "compute": 2, text: 1, "here": 1, "there": 1,
                            "on the queue": 1}
    assert [found.parent for found in trace.named("compute")] == [text, "cmd_buffer"]
    on_queue, = trace.named("on the queue")
    assert [on_queue.encloses(found) for found in trace.named("cmd_buffer")] == [False, True, True]


def test_mesh_draws(tmp_path):
    trace = play(tmp_path, "mesh", "new")
    assert trace.values("draw_mesh", f"{GROUPS} pipeline") == ["1 2 3 meshlets"]
    assert trace.values("draw_mesh_indirect", f"draws {GROUPS}") == ["1 4 3 2"]
    assert trace.values("draw_mesh_indirect_count", f"max_draws draws {GROUPS}") == ["5 1 4 3 2"]


def test_ray_tracing(tmp_path):
    trace = play(tmp_path, "rays", "new")
    keys = "width height depth pipeline"
    assert trace.values("trace_rays", keys) == ["2 3 4 rays"]
    assert trace.values("trace_rays_indirect", keys) == ["5 6 7 rays"]
    assert trace.values("trace_rays_indirect2", keys) == ["5 6 7 rays"]
    assert trace.values("trace_rays", "shader") != ["0" * 16]
    assert trace.scopes["vkCreateRayTracingPipelinesKHR"] == 1


def test_acceleration_structures(tmp_path):
    trace = play(tmp_path, "acceleration", "new")
    assert trace.values("build_acceleration_structure", "type mode structures geometries primitives"
                        ) == ["BOTTOM_LEVEL BUILD 1 1 2"]
    assert trace.values("copy_acceleration_structure", "mode") == ["CLONE"]


def test_a_shader_object_has_the_hash_of_the_same_pipeline(tmp_path):
    trace = play(tmp_path, "shader_objects", "new")
    assert trace.values("compute", f"pipeline {LOCAL_SIZE}") == [
        "idle 4 2 1", "object 4 2 1", "idle 4 2 1"]
    assert len(set(trace.values("compute", "shader"))) == 1


def test_old_headers_do_not_credit_a_shader_object_to_the_last_pipeline(tmp_path):
    trace = play(tmp_path, "shader_objects", "new", layer="default", program="vulkan-new")
    assert trace.values("compute", "pipeline") == ["idle", "object", "idle"]
    assert trace.values("compute", "shader")[1] == "0" * 16


@pytest.mark.parametrize("layer", ["default", "vulkan-new"])
def test_a_newer_program(tmp_path, layer):
    """The one message is for the program's own made-up structure."""
    trace = play(tmp_path, "newer_program", "new", layer=layer, program="vulkan-new",
                 allowed=["VUID-VkBufferCreateInfo-pNext-pNext"])
    assert trace.values("compute_indirect", GROUPS) == ["2 3 4", "? ? ?"]
    assert [found.parent for found in trace.named("compute_indirect")] == ["cmd_buffer"] * 2
    assert trace.counts["render_pass"] == 1
    assert trace.stderr.count("their buffer can't be copied from") == 1


@pytest.mark.parametrize("layer", ["default", "vulkan-new"])
def test_frame_boundaries(tmp_path, layer):
    trace = play(tmp_path, "frame_boundaries", "new", layer=layer, program="vulkan-new")
    assert (trace.report["frames"], trace.counts["compute"]) == (3, 6)


@pytest.mark.parametrize("layer", ["default", "vulkan-new"])
def test_commands_that_take_addresses(tmp_path, layer):
    """The validation layer does not know them yet."""
    trace = play(tmp_path, "addresses", "new", layer=layer, program="default", validate=False,
                 tracepoints="all")
    assert trace.values("compute_indirect", f"{GROUPS} pipeline") == ["2 3 4 idle"]
    assert trace.values("draw_indirect", f"draws {VERTICES}") == ["1 6 2 3 4"]
    assert trace.values("draw_indexed_indirect", f"draws {INDICES}") == ["1 9 5 7 -8 10"]
    assert trace.values("draw_indirect_count", f"max_draws draws {VERTICES}") == ["2 1 6 2 3 4"]
    assert trace.values("draw_indexed_indirect_count", f"max_draws draws {INDICES}") == [
        "2 1 9 5 7 -8 10"]
    assert trace.values("render_pass", "draws") == ["4"]
    assert trace.values("fill_buffer", "bytes value") == ["96 0xabc"]
    assert trace.values("update_buffer", "bytes") == ["40", "8"]
    assert trace.values("copy_buffer", "regions bytes") == ["2 28"]
    for name in ("copy_buffer_to_image", "copy_image_to_buffer"):
        assert trace.values(name, "format layout regions width height texels") == [
            f"{RGBA} GENERAL 1 4 3 24"]
    assert trace.values("copy_query_results", "queries") == ["1"]
    assert trace.values("barrier", "src_stages dst_stages buffer_barriers")[-1] == "COPY HOST 1"


@pytest.mark.parametrize("layer", ["default", "vulkan-new"])
def test_mesh_and_byte_count_draws_that_take_addresses(tmp_path, layer):
    trace = play(tmp_path, "rarer_draws", "new", layer=layer, program="default", validate=False)
    assert trace.values("draw_byte_count", "instances vertex_stride bytes") == [
        "2 16 48", "3 12 72"]
    assert trace.values("draw_mesh_indirect", f"draws {GROUPS} pipeline") == ["1 4 3 2 meshlets"]
    assert trace.values("draw_mesh_indirect_count", f"max_draws draws {GROUPS}") == ["5 1 4 3 2"]
    assert trace.values("render_pass", "draws pipelines") == ["4 2"]


@on_both_stacks
def test_frame_boundaries_are_among_the_devices_extensions(tmp_path, stack):
    listed = play(tmp_path, "extensions", stack, validate=False).stdout.split()
    plain = run([scenes("default"), "extensions"], vulkan_env(stack)).stdout.split()
    assert "VK_EXT_frame_boundary" not in plain
    assert sorted(listed) == sorted([*plain, "VK_EXT_frame_boundary"])
