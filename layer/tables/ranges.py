"""What the layer traces: its toggles, its ranges, and the commands that each range times.

C expressions see a command's parameters, and `self`, its command buffer. `$name` is a parameter,
or the member of that name in the one structure that a version 2 command takes instead."""
from __future__ import annotations

from typing import Mapping, NamedTuple, Sequence


class Toggle(NamedTuple):
    on: bool
    description: str
    role: str | None  # of its ranges, as <utrace/args.h> names it


class Kind(NamedTuple):
    """How an argument is stored and shown."""
    type: str
    format: str
    shown: str | None = None
    unit: str | None = None


class Arg(NamedTuple):
    name: str
    kind: Kind
    value: str | None = None  # an expression of the range's inputs, in place of a parameter


class Call(NamedTuple):
    """How a command with indirect arguments starts its range."""
    values: str
    places: Sequence[str]  # one for each of the range's `indirect`, with `@` for a byte offset


class Range(NamedTuple):
    name: str
    toggle: str
    args: Sequence[Arg] = ()
    # For each command, with its aliases: the values of `inputs`, then of the `args` without one.
    commands: Mapping[str, str | Call] = {}
    inputs: Sequence[str] = ()  # C declarations
    bind_point: str | None = None  # adds `pipeline`, `shader` and `shader_name`
    indirect: Sequence[Sequence[Arg]] = ()  # for each place that the GPU reads, its 32-bit words
    end_args: Sequence[Arg] = ()
    end_inputs: Sequence[str] = ()
    draws: str | None = None  # what it adds to its pass's `draws`


TOGGLES = {
    "cmd_buffer": Toggle(True, "primary command buffers", "container"),
    "secondary_cmd_buffer": Toggle(True, "secondary command buffers", "container"),
    "render_pass": Toggle(True, "render passes and dynamic rendering", "pass"),
    "compute": Toggle(True, "dispatches", "dispatch"),
    "compute_indirect": Toggle(True, "indirect dispatches", "dispatch"),
    "draw": Toggle(False, "every draw: indexed, indirect, multi and mesh too", "draw"),
    "clear": Toggle(True, "clears of images and attachments", "transfer"),
    "copy_buffer": Toggle(True, "copies between buffers", "transfer"),
    "copy_image": Toggle(True, "copies between images", "transfer"),
    "copy_buffer_to_image": Toggle(True, "copies from buffers to images", "transfer"),
    "copy_image_to_buffer": Toggle(True, "copies from images to buffers", "transfer"),
    "copy_indirect": Toggle(True, "copies whose regions are in GPU memory", "transfer"),
    "copy_query_results": Toggle(True, "copies of query results", "transfer"),
    "blit": Toggle(True, "scaling or converting copies", "transfer"),
    "resolve": Toggle(True, "multisample resolves outside a pass", "transfer"),
    "fill_buffer": Toggle(True, "buffer fills", "transfer"),
    "update_buffer": Toggle(True, "inline buffer updates", "transfer"),
    "barrier": Toggle(False, "pipeline barriers and waits for events", None),
    "trace_rays": Toggle(True, "ray tracing, direct and indirect", "dispatch"),
    "acceleration_structure": Toggle(True, "builds and copies of acceleration structures", None),
    "generated_commands": Toggle(True, "device-generated commands", None),
    "label": Toggle(True, "debug labels and markers in command buffers", "label"),
    "queue_label": Toggle(True, "debug labels on queues", "interval"),
}

# The enumerations and masks that are shown by name, with the prefix that is left out.
ENUMS = {
    "VkAccelerationStructureTypeKHR": "VK_ACCELERATION_STRUCTURE_TYPE_",
    "VkAttachmentLoadOp": "VK_ATTACHMENT_LOAD_OP_",
    "VkAttachmentStoreOp": "VK_ATTACHMENT_STORE_OP_",
    "VkBuildAccelerationStructureModeKHR": "VK_BUILD_ACCELERATION_STRUCTURE_MODE_",
    "VkCopyAccelerationStructureModeKHR": "VK_COPY_ACCELERATION_STRUCTURE_MODE_",
    "VkFilter": "VK_FILTER_",
    "VkFormat": "VK_FORMAT_",
    "VkImageLayout": "VK_IMAGE_LAYOUT_",
    "VkPresentModeKHR": "VK_PRESENT_MODE_",
    "VkAccessFlagBits2": "VK_ACCESS_2_",
    "VkCommandBufferUsageFlagBits": "VK_COMMAND_BUFFER_USAGE_",
    "VkImageAspectFlagBits": "VK_IMAGE_ASPECT_",
    "VkPipelineStageFlagBits2": "VK_PIPELINE_STAGE_2_",
    "VkRenderingFlagBits": "VK_RENDERING_",
}


def enum(name: str) -> Kind:
    return Kind("uint32_t", "%s", f"ut_enum_text({{}}, ut_layer_name_{name}).text")


def mask(name: str) -> Kind:
    return Kind("uint64_t", "%s", f"ut_mask_text({{}}, ut_layer_name_{name}).text")


COUNT = Kind("uint32_t", "%u")
SIGNED = Kind("int32_t", "%d")
BITS = Kind("uint32_t", "0x%x")
TOTAL = Kind("uint64_t", '%" PRIu64 "')
BYTES = TOTAL._replace(unit="bytes")
PIXELS = COUNT._replace(unit="pixels")
HASH = Kind("uint64_t", '%016" PRIx64 "', unit="id")
TEXT = Kind("str", "%s")
FORMAT = enum("VkFormat")
FORMATS = Kind("struct ut_layer_formats", "%s", "ut_layer_formats_text(&{}).text")
HASHES = Kind("struct ut_program_hashes", "%s", "ut_program_hashes_text(&{}).text")
LAYOUT = enum("VkImageLayout")
ASPECTS = mask("VkImageAspectFlagBits")
STAGES = mask("VkPipelineStageFlagBits2")
ACCESS = mask("VkAccessFlagBits2")


def counts(names: str) -> list[Arg]:
    return [Arg(name, COUNT) for name in names.split()]


def members(of: str, **kinds: Kind) -> list[Arg]:
    return [Arg(name, kind, of + name) for name, kind in kinds.items()]


def both_versions(command: str, values: str) -> dict[str, str]:
    return {command: values, command + "2": values}


def in_buffer(buffer: str, offset: str) -> str:
    return f"ut_layer_in_buffer(self, {buffer}, {offset} + @)"


def at_address(address: str, offset: str = "0") -> str:
    return f"ut_layer_at_address(self, {address}, {offset} + @)"


SHADER_ARGS = [Arg("pipeline", TEXT, "shaders->pipeline"),
               Arg("shader", HASH, "shaders->program->hash"),
               Arg("shader_name", TEXT, "shaders->best_name")]
PASS_SHADER_ARGS = [Arg("pipelines", COUNT, "programs->members.count"),
                    Arg("shader", HASH, "ut_program_set_hash(programs)"),
                    Arg("shaders", HASHES, "programs->members"),
                    Arg("shader_name", TEXT, "ut_name_list_text(&programs->names)")]
COMMAND_BUFFER_ARGS = [Arg("usage", mask("VkCommandBufferUsageFlagBits")), Arg("debug_name", TEXT)]

# Hand-written hooks record these.
STRUCTURE = [
    Range("cmd_buffer", "cmd_buffer", COMMAND_BUFFER_ARGS),
    Range("secondary_cmd_buffer", "secondary_cmd_buffer", COMMAND_BUFFER_ARGS),
    Range("render_pass", "render_pass",
          members("pass->", width=PIXELS, height=PIXELS, layers=COUNT, samples=COUNT,
                  color_formats=FORMATS, depth_format=FORMAT, load_op=enum("VkAttachmentLoadOp"),
                  store_op=enum("VkAttachmentStoreOp"), subpasses=COUNT, view_mask=BITS,
                  flags=mask("VkRenderingFlagBits"), attachments=TEXT),
          inputs=["const struct ut_layer_pass *pass"], end_args=counts("draws") + PASS_SHADER_ARGS,
          end_inputs=["const struct ut_program_set *programs"]),
    Range("cmd_buffer_annotation", "label", [Arg("label", TEXT)]),
    Range("queue_annotation", "queue_label", [Arg("label", TEXT)]),
]
INSTANTS = [
    Range("cmd_buffer_annotation_mark", "label", [Arg("label", TEXT)]),
    Range("queue_annotation_mark", "queue_label", [Arg("label", TEXT)]),
]

GROUPS = counts("groups_x groups_y groups_z")
GROUP_COUNTS = "groupCountX, groupCountY, groupCountZ"
LOCAL_SIZE = [Arg(f"local_size_{axis}", COUNT, f"shaders->program->local_size[{index}]")
              for index, axis in enumerate("xyz")]

DISPATCHES = [
    Range("compute", "compute", GROUPS + LOCAL_SIZE,
          {"CmdDispatch": GROUP_COUNTS, "CmdDispatchBase": GROUP_COUNTS}, bind_point="COMPUTE"),
    Range("compute_indirect", "compute_indirect", LOCAL_SIZE,
          {"CmdDispatchIndirect": Call("", [in_buffer("buffer", "offset")]),
           "CmdDispatchIndirect2KHR": Call("", [at_address("pInfo->addressRange.address")])},
          bind_point="COMPUTE", indirect=[GROUPS]),
]

VERTICES = counts("vertices instances first_vertex first_instance")
INDICES = [*counts("indices instances first_index"), Arg("vertex_offset", SIGNED),
           Arg("first_instance", COUNT)]


def draw(name: str, args: Sequence[Arg], commands: Mapping[str, str | Call], draws: str = "1",
         indirect: Sequence[Sequence[Arg]] = ()) -> Range:
    return Range(name, "draw", args, commands, bind_point="GRAPHICS", indirect=indirect,
                 draws=draws)


def indirect_draws(name: str, record: Sequence[Arg], by_buffer: str,
                   by_address: str | None = None) -> list[Range]:
    """Each command has {} where its variant with a count buffer says Count."""
    def from_buffer(count: str, *count_place: str) -> Call:
        return Call(count, [*count_place,
                            in_buffer(f"{count} ? buffer : VK_NULL_HANDLE", "offset")])

    def from_address(count: str, *count_place: str) -> Call:
        return Call(count, [*count_place, at_address(f"{count} ? pInfo->addressRange.address : 0")])

    plain = {by_buffer.format(""): from_buffer("drawCount")}
    counted = {by_buffer.format("Count"):
               from_buffer("maxDrawCount", in_buffer("countBuffer", "countBufferOffset"))}
    if by_address:
        plain[by_address.format("")] = from_address("pInfo->drawCount")
        counted[by_address.format("Count")] = from_address(
            "pInfo->maxDrawCount", at_address("pInfo->countAddressRange.address"))
    return [draw(f"{name}_indirect", counts("draws"), plain, indirect=[record]),
            draw(f"{name}_indirect_count", counts("max_draws"), counted,
                 indirect=[counts("draws"), record])]


DRAWS = [
    draw("draw", VERTICES, {"CmdDraw": "vertexCount, instanceCount, firstVertex, firstInstance"}),
    draw("draw_indexed", INDICES,
         {"CmdDrawIndexed": "indexCount, instanceCount, firstIndex, vertexOffset, firstInstance"}),
    draw("draw_multi", [*counts("draws instances"), Arg("vertices", TOTAL)],
         {"CmdDrawMultiEXT": "drawCount, instanceCount, "
                             "UT_SUM_STRIDED(pVertexInfo, drawCount, stride, it->vertexCount)"},
         draws="drawCount"),
    draw("draw_multi_indexed", [*counts("draws instances"), Arg("indices", TOTAL)],
         {"CmdDrawMultiIndexedEXT":
          "drawCount, instanceCount, "
          "UT_SUM_STRIDED(pIndexInfo, drawCount, stride, it->indexCount)"}, draws="drawCount"),
    draw("draw_mesh", GROUPS,
         {"CmdDrawMeshTasksEXT": GROUP_COUNTS, "CmdDrawMeshTasksNV": "taskCount, 1, 1"}),
    draw("draw_byte_count", counts("instances vertex_stride"),
         {"CmdDrawIndirectByteCountEXT":
          Call("instanceCount, vertexStride", [in_buffer("counterBuffer", "counterBufferOffset")]),
          "CmdDrawIndirectByteCount2EXT":
          Call("instanceCount, vertexStride", [at_address("pCounterInfo->addressRange.address")])},
         indirect=[counts("bytes")]),
    *indirect_draws("draw", VERTICES, "CmdDrawIndirect{}", "CmdDrawIndirect{}2KHR"),
    *indirect_draws("draw_indexed", INDICES, "CmdDrawIndexedIndirect{}",
                    "CmdDrawIndexedIndirect{}2KHR"),
    *indirect_draws("draw_mesh", GROUPS, "CmdDrawMeshTasksIndirect{}EXT",
                    "CmdDrawMeshTasksIndirect{}2EXT"),
    *indirect_draws("draw_mesh_nv", counts("tasks first_task"), "CmdDrawMeshTasksIndirect{}NV"),
]

IMAGE = ["const struct ut_layer_image *image"]
TWO_IMAGES = ["const struct ut_layer_image *src", "const struct ut_layer_image *dst"]
TWO_IMAGE_VALUES = ("ut_layer_image_find(self->device, $srcImage), "
                    "ut_layer_image_find(self->device, $dstImage), "
                    "$srcImageLayout, $dstImageLayout, $regionCount")
TWO_IMAGE_ARGS = [Arg("src_format", FORMAT, "src->format"),
                  Arg("dst_format", FORMAT, "dst->format"),
                  Arg("src_layout", LAYOUT), Arg("dst_layout", LAYOUT), Arg("regions", COUNT)]
REGION_ARGS = [Arg("width", PIXELS), Arg("height", PIXELS), Arg("texels", TOTAL)]


def regions(image: str, extent: str, subresource: str) -> str:
    layers = f"ut_layer_layers(self->device, ${image}, &it->{subresource})"
    return (f"$pRegions->{extent}.width, $pRegions->{extent}.height, "
            f"UT_SUM($pRegions, $regionCount, ut_layer_texels(it->{extent}) * {layers})")


def texel_bytes(image: str, texels: str) -> Arg:
    return Arg("bytes", BYTES, f"ut_layer_texel_bytes({image}->format, {texels})")


def image_to_image(name: str, command: str) -> Range:
    values = f"{TWO_IMAGE_VALUES}, {regions('srcImage', 'extent', 'srcSubresource')}"
    copied = [texel_bytes("src", "texels * src->samples")] if name == "copy_image" else []
    return Range(name, name,
                 [*TWO_IMAGE_ARGS, *REGION_ARGS, *members("src->", samples=COUNT), *copied],
                 both_versions(command, values), TWO_IMAGES)


COPY = "UT_OR_EMPTY(pCopyMemoryInfo)"
FIRST_COPY = f"UT_FIRST({COPY}->pRegions, {COPY}->regionCount)"
ADDRESS_AND_IMAGE_VALUES = (
    f"ut_layer_image_find(self->device, {COPY}->image), {FIRST_COPY}->imageLayout, "
    f"{COPY}->regionCount, {FIRST_COPY}->imageExtent.width, {FIRST_COPY}->imageExtent.height, "
    f"UT_SUM({COPY}->pRegions, {COPY}->regionCount, ut_layer_texels(it->imageExtent) * "
    "ut_layer_layers(self->device, pCopyMemoryInfo->image, &it->imageSubresource))")


def buffer_and_image(name: str, command: str, image: str, by_address: str) -> Range:
    values = (f"ut_layer_image_find(self->device, ${image}), ${image}Layout, $regionCount, "
              + regions(image, "imageExtent", "imageSubresource"))
    return Range(name, name, [Arg("layout", LAYOUT), Arg("regions", COUNT), *REGION_ARGS,
                              *members("image->", format=FORMAT), texel_bytes("image", "texels")],
                 {**both_versions(command, values), by_address: ADDRESS_AND_IMAGE_VALUES}, IMAGE)


def clear_image(name: str, command: str) -> Range:
    return Range(name, "clear",
                 [Arg("layout", LAYOUT), Arg("aspects", ASPECTS), Arg("ranges", COUNT),
                  *members("image->", format=FORMAT, width=PIXELS, height=PIXELS, samples=COUNT)],
                 {command: "ut_layer_image_find(self->device, image), imageLayout, "
                           "UT_UNION(pRanges, rangeCount, it->aspectMask), rangeCount"}, IMAGE)


BLIT_SIZES = ", ".join(f"UT_DISTANCE($pRegions->{side}Offsets, {axis})"
                       for side in ("src", "dst") for axis in "xy")

TRANSFERS = [
    clear_image("clear_color", "CmdClearColorImage"),
    clear_image("clear_depth_stencil", "CmdClearDepthStencilImage"),
    Range("clear_attachments", "clear",
          [*counts("attachments rects"), Arg("aspects", ASPECTS),
           Arg("pixels", TOTAL._replace(unit="pixels"))],
          {"CmdClearAttachments":
           "attachmentCount, rectCount, UT_UNION(pAttachments, attachmentCount, it->aspectMask), "
           "UT_SUM(pRects, rectCount, "
           "(uint64_t)it->rect.extent.width * it->rect.extent.height * it->layerCount)"}),
    Range("copy_buffer", "copy_buffer", [Arg("regions", COUNT), Arg("bytes", BYTES)],
          {**both_versions("CmdCopyBuffer",
                           "$regionCount, UT_SUM($pRegions, $regionCount, it->size)"),
           "CmdCopyMemoryKHR":
           f"{COPY}->regionCount, "
           f"UT_SUM({COPY}->pRegions, {COPY}->regionCount, it->srcRange.size)"}),
    image_to_image("copy_image", "CmdCopyImage"),
    image_to_image("resolve", "CmdResolveImage"),
    buffer_and_image("copy_buffer_to_image", "CmdCopyBufferToImage", "dstImage",
                     "CmdCopyMemoryToImageKHR"),
    buffer_and_image("copy_image_to_buffer", "CmdCopyImageToBuffer", "srcImage",
                     "CmdCopyImageToMemoryKHR"),
    Range("blit", "blit",
          [*TWO_IMAGE_ARGS, *(Arg(f"{side}_{axis}", PIXELS)
                              for side in ("src", "dst") for axis in ("width", "height")),
           Arg("layers", COUNT), Arg("filter", enum("VkFilter"))],
          both_versions("CmdBlitImage",
                        f"{TWO_IMAGE_VALUES}, {BLIT_SIZES}, "
                        "ut_layer_layers(self->device, $srcImage, &$pRegions->srcSubresource), "
                        "$filter"), TWO_IMAGES),
    Range("fill_buffer", "fill_buffer", [Arg("bytes", BYTES), Arg("value", BITS)],
          {"CmdFillBuffer": "ut_layer_fill_size(self->device, dstBuffer, dstOffset, size), data",
           "CmdFillMemoryKHR": "pDstRange->size, data"}),
    Range("update_buffer", "update_buffer", [Arg("bytes", BYTES)],
          dict.fromkeys(["CmdUpdateBuffer", "CmdUpdateMemoryKHR"], "dataSize")),
    Range("copy_query_results", "copy_query_results", counts("queries"),
          dict.fromkeys(["CmdCopyQueryPoolResults", "CmdCopyQueryPoolResultsToMemoryKHR"],
                        "queryCount")),
    Range("copy_indirect", "copy_indirect", counts("regions"),
          {f"CmdCopyMemory{target}Indirect{vendor}": "$copyCount"
           for target in ("", "ToImage") for vendor in ("KHR", "NV")}),
]

BARRIER = ["struct ut_layer_barrier barrier"]
BARRIER_ARGS = members("barrier.", src_stages=STAGES, dst_stages=STAGES, src_access=ACCESS,
                       dst_access=ACCESS, memory_barriers=COUNT, buffer_barriers=COUNT,
                       image_barriers=COUNT, old_layout=LAYOUT, new_layout=LAYOUT)
BARRIER_VALUE = ("ut_layer_barrier_of(srcStageMask, dstStageMask, memoryBarrierCount, "
                 "pMemoryBarriers, bufferMemoryBarrierCount, pBufferMemoryBarriers, "
                 "imageMemoryBarrierCount, pImageMemoryBarriers)")

BARRIERS = [
    Range("barrier", "barrier", BARRIER_ARGS,
          {"CmdPipelineBarrier": BARRIER_VALUE,
           "CmdPipelineBarrier2": "ut_layer_barrier_of2(1, pDependencyInfo)"}, BARRIER),
    Range("wait_events", "barrier", [Arg("events", COUNT), *BARRIER_ARGS],
          {"CmdWaitEvents": f"{BARRIER_VALUE}, eventCount",
           "CmdWaitEvents2": "ut_layer_barrier_of2(eventCount, pDependencyInfos), eventCount"},
          BARRIER),
]

RAYS = counts("width height depth")
RAYS_OFFSET = "offsetof(VkTraceRaysIndirectCommand2KHR, width)"
BUILD_VALUES = ("pInfos->type, pInfos->mode, infoCount, "
                "UT_SUM(pInfos, infoCount, it->geometryCount), ")

RAY_TRACING = [
    Range("trace_rays", "trace_rays", RAYS,
          dict.fromkeys(["CmdTraceRaysKHR", "CmdTraceRaysNV"], "width, height, depth"),
          bind_point="RAY_TRACING"),
    Range("trace_rays_indirect", "trace_rays", (),
          {"CmdTraceRaysIndirectKHR": Call("", [at_address("indirectDeviceAddress")])},
          bind_point="RAY_TRACING", indirect=[RAYS]),
    Range("trace_rays_indirect2", "trace_rays", (),
          {"CmdTraceRaysIndirect2KHR":
           Call("", [at_address("indirectDeviceAddress", RAYS_OFFSET)])},
          bind_point="RAY_TRACING", indirect=[RAYS]),
    Range("build_acceleration_structure", "acceleration_structure",
          [Arg("type", enum("VkAccelerationStructureTypeKHR")),
           Arg("mode", enum("VkBuildAccelerationStructureModeKHR")),
           *counts("structures geometries"), Arg("primitives", TOTAL)],
          {"CmdBuildAccelerationStructuresKHR":
           BUILD_VALUES + "ut_layer_primitives(infoCount, pInfos, ppBuildRangeInfos)",
           "CmdBuildAccelerationStructuresIndirectKHR":
           BUILD_VALUES + "ut_layer_most_primitives(infoCount, pInfos, ppMaxPrimitiveCounts)",
           "CmdBuildAccelerationStructureNV":
           "pInfo->type, update, 1, pInfo->geometryCount, ut_layer_primitives_nv(pInfo)"}),
    Range("copy_acceleration_structure", "acceleration_structure",
          [Arg("mode", enum("VkCopyAccelerationStructureModeKHR"))],
          dict.fromkeys(["CmdCopyAccelerationStructureKHR", "CmdCopyAccelerationStructureNV",
                         "CmdCopyAccelerationStructureToMemoryKHR",
                         "CmdCopyMemoryToAccelerationStructureKHR"], "$mode")),
]

GENERATED = [
    Range("generated_commands", "generated_commands", counts("max_sequences"),
          {"CmdExecuteGeneratedCommandsEXT": "pGeneratedCommandsInfo->maxSequenceCount",
           "CmdExecuteGeneratedCommandsNV": "pGeneratedCommandsInfo->sequencesCount"}),
]

ACTIONS = DISPATCHES + DRAWS + TRANSFERS + BARRIERS + RAY_TRACING + GENERATED
