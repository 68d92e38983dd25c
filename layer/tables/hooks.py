"""Every device command that the layer hooks. A name stands for all its aliases too.

C code sees the command's parameters and `self`: the layer's record of its device, queue or command
buffer. `next` is the same command in the layer below, and `result` what that returned."""
from __future__ import annotations

from typing import NamedTuple, Sequence

from left_out import LEFT_OUT
from ranges import ACTIONS, Call, Range


class Poll(NamedTuple):
    """A call that only asks whether the GPU has finished. It skips the rest of its hook."""
    object: str
    when: str = "true"
    is_finished: str = "result != VK_NOT_READY && result != VK_TIMEOUT"
    may_block: bool = False  # in some drivers, so that the call is timed


class Hook(NamedTuple):
    """The members that hold code are in the order in which it runs."""
    commands: str
    # Whether a call by an engine's own back end is just forwarded. A hook with a scope always is.
    skips_tracer: bool = False
    poll: Poll | None = None
    before_scope: Sequence[str] = ()
    scope: str | None = None  # the role and arguments of a CPU scope named after the command
    before: Sequence[str] = ()
    instead: str | None = None  # replaces the call of `next`
    after: Sequence[str] = ()
    on_success: str | None = None


def role(name: str, *args: str) -> str:
    return ", ".join([f"U_TRACE_ROLE({name})", *args])


def size(value: str) -> str:
    return f'U_TRACE_BYTES("bytes", {value})'


STOP_POLLING = "ut_polling_stop()"
WORK_FOLLOWS = "ut_vk_work_follows(self->trace)"
STOP_COUNTING = "ut_layer_stop_counting(self)"
SKIP_UNKNOWN_WORK = "ut_layer_skip_unknown_work(self)"


def counting(of: Range) -> tuple[list[str], list[str], list[str]]:
    """For pipeline statistics: the code before the range, before its end, and after it."""
    if of.bind_point == "GRAPHICS":
        work = "MESH_DRAWS" if "mesh" in of.name else "DRAWS"
        return [f"ut_layer_count_work(self, UT_VK_{work})"], [], []
    if of.bind_point == "COMPUTE":
        return (["if (traced) ut_layer_count_work(self, UT_VK_DISPATCHES)"],
                ["if (traced) ut_layer_attach_statistics(self, 1u << UT_COMPUTE_INVOCATIONS)"],
                [STOP_COUNTING])
    return [SKIP_UNKNOWN_WORK] * (of.name == "generated_commands"), [], []


def record(tracepoint: str, values: str) -> str:
    """Does not read the toggle again, since `utrace top` may switch it in the middle of a range."""
    return (f"if (traced) __trace_layer_tracepoints_{tracepoint}"
            f"(self->trace, u_trace_enabled_types(self->trace->utctx), {values})")


def timed(of: Range, command: str, call: str | Call) -> Hook:
    values, places = (call, ()) if isinstance(call, str) else call
    shaders = (f"ut_layer_bindings_describe(&self->bindings, self->device, "
               f"UT_LAYER_{of.bind_point})" if of.bind_point else "")
    words = [place.replace("@", str(4 * index))
             for place, words in zip(places, of.indirect) for index in range(len(words))]
    start = ", ".join(filter(None, ["commandBuffer", shaders, values, *words]))
    count, attach, stop = counting(of)
    # An engine's back end records these two into the program's command buffers.
    return Hook(command, skips_tracer=command in ("CmdCopyBuffer", "CmdPipelineBarrier"),
                before=["ut_layer_before_action(self)",
                        *([f"ut_layer_count_draws(self, {of.draws})"] if of.draws else []),
                        f"const bool traced = trace_start_{of.name}_is_on(self->trace)",
                        *count,
                        record(f"start_{of.name}", start),
                        *([] if of.name == "barrier" else [WORK_FOLLOWS])],
                after=[*attach, record(f"end_{of.name}", "commandBuffer"), *stop])


def forget(command: str, handle: str, *tables: str) -> Hook:
    return Hook(command, before=[
        f"ut_objects_remove(&self->tables[UT_LAYER_{table}], (uint64_t){handle})"
        for table in tables])


COMMAND_BUFFERS = [
    Hook("CreateCommandPool", skips_tracer=True,
         on_success="ut_layer_pool_add(self, *pCommandPool, pCreateInfo)"),
    Hook("DestroyCommandPool", before=["ut_layer_pool_remove(self, commandPool)"]),
    Hook("ResetCommandPool", on_success="ut_layer_pool_reset(self, commandPool)"),
    Hook("AllocateCommandBuffers",
         on_success="ut_layer_commands_add(self, pAllocateInfo, pCommandBuffers)"),
    Hook("FreeCommandBuffers",
         before=["ut_layer_commands_remove(commandBufferCount, pCommandBuffers)"]),
    Hook("ResetCommandBuffer", on_success="ut_layer_commands_reset(self)"),
    Hook("BeginCommandBuffer", on_success="ut_layer_commands_begin(self, pBeginInfo)"),
    Hook("EndCommandBuffer", before=["ut_layer_commands_end(self)"]),
    Hook("CmdExecuteCommands",
         instead="ut_layer_commands_execute(self, commandBufferCount, pCommandBuffers)"),
    Hook(" ".join(each.commands for each in LEFT_OUT if each.announced),
         before=["ut_layer_before_action(self)", WORK_FOLLOWS]),
    Hook("CreateQueryPool", on_success="ut_layer_query_pool_add(self, *pQueryPool, pCreateInfo)"),
    forget("DestroyQueryPool", "queryPool", "QUERY_POOL"),
    Hook("CmdBeginQuery CmdBeginQueryIndexedEXT",
         before=["ut_layer_programs_query(self, queryPool, true)"]),
    Hook("CmdDrawClusterHUAWEI CmdDrawClusterIndirectHUAWEI", before=[SKIP_UNKNOWN_WORK]),
    Hook("CmdEndQuery CmdEndQueryIndexedEXT", before=["ut_layer_query_ends(self, queryPool)"]),
    Hook("CmdBeginPerTileExecutionQCOM", before=[STOP_COUNTING, "ut_vk_pause(self->trace)"]),
    Hook("CmdEndPerTileExecutionQCOM", after=["ut_vk_unpause(self->trace)"]),
]

PASSES = [
    Hook("CreateRenderPass",
         on_success="ut_layer_render_pass_add(self, *pRenderPass, pCreateInfo)"),
    Hook("CreateRenderPass2",
         on_success="ut_layer_render_pass_add2(self, *pRenderPass, pCreateInfo)"),
    forget("DestroyRenderPass", "renderPass", "RENDER_PASS"),
    Hook("CreateFramebuffer",
         on_success="ut_layer_framebuffer_add(self, *pFramebuffer, pCreateInfo)"),
    forget("DestroyFramebuffer", "framebuffer", "FRAMEBUFFER", "FRAMEBUFFER_NAME"),
    Hook("CmdBeginRenderPass CmdBeginRenderPass2",
         before=["ut_layer_render_pass_starts(self, pRenderPassBegin)", WORK_FOLLOWS],
         after=["ut_layer_subpass_enter(self, $contents)"]),
    Hook("CmdNextSubpass CmdNextSubpass2", before=[STOP_COUNTING],
         after=["self->subpass++", "ut_layer_subpass_enter(self, $contents)"]),
    Hook("CmdBeginRendering",
         before=["ut_layer_rendering_starts(self, pRenderingInfo)", WORK_FOLLOWS],
         after=["ut_layer_rendering_enter(self, pRenderingInfo)"]),
    Hook("CmdEndRenderPass CmdEndRenderPass2 CmdEndRendering CmdEndRendering2EXT",
         before=[STOP_COUNTING, "ut_vk_before_leaving_pass(self->trace)"],
         after=["ut_layer_pass_ended(self)"]),
]

SWAPCHAIN_SCOPE = role(
    "CREATE", 'U_TRACE_PIXELS("width", $imageExtent.width)',
    'U_TRACE_PIXELS("height", $imageExtent.height)',
    'U_TRACE_TEXT("format", ut_layer_name_VkFormat($imageFormat))',
    'U_TRACE_UINT("images", $minImageCount)',
    'U_TRACE_TEXT("present_mode", ut_layer_name_VkPresentModeKHR($presentMode))')


def bind(kind: str) -> list[Hook]:
    def code(of: str) -> str:
        return (f"ut_layer_memory_bind(self, VK_OBJECT_TYPE_{kind.upper()}, "
                f"(uint64_t){of}{kind.lower()}, {of}memory)")

    return [Hook(f"Bind{kind}Memory", on_success=code("")),
            Hook(f"Bind{kind}Memory2", on_success="for (uint32_t i = 0; i < bindInfoCount; i++) "
                                                  + code("pBindInfos[i]."))]


def release(hook: Hook, object_type: str, handle: str) -> Hook:
    return hook._replace(before=[
        *hook.before,
        f"ut_layer_memory_remove(self, VK_OBJECT_TYPE_{object_type}, (uint64_t){handle})"])


RESOURCES = [
    Hook("CreateBuffer",
         instead="ut_layer_buffer_create(self, next, pCreateInfo, pAllocator, pBuffer)",
         on_success="ut_layer_memory_add_buffer(self, *pBuffer, pCreateInfo)"),
    release(forget("DestroyBuffer", "buffer", "BUFFER", "ADDRESSED_BUFFER"), "BUFFER", "buffer"),
    *bind("Buffer"),
    Hook("GetDeviceBufferMemoryRequirements",
         instead="ut_layer_buffer_requirements(self, next, pInfo, pMemoryRequirements)"),
    Hook("GetBufferDeviceAddress",
         after=["ut_layer_buffer_set_address(self, pInfo->buffer, result)"]),
    Hook("CreateImage", on_success="{ ut_layer_image_add(self, *pImage, pCreateInfo); "
                                   "ut_layer_memory_add_image(self, *pImage, pCreateInfo); }"),
    release(forget("DestroyImage", "image", "IMAGE", "IMAGE_NAME"), "IMAGE", "image"),
    *bind("Image"),
    Hook("CreateImageView", on_success="ut_layer_view_add(self, *pView, pCreateInfo)"),
    forget("DestroyImageView", "imageView", "VIEW", "VIEW_NAME"),
    Hook("AllocateMemory", scope=role("ALLOCATE", size("$allocationSize")),
         on_success="ut_layer_memory_add(self, *pMemory, pAllocateInfo)"),
    release(Hook("FreeMemory"), "DEVICE_MEMORY", "memory")._replace(
        scope=size("ut_layer_memory_range_size(self, memory, 0, VK_WHOLE_SIZE)")),
    Hook("MapMemory MapMemory2KHR",
         scope=role("MAP", size("ut_layer_memory_range_size(self, $memory, $offset, $size)"))),
    Hook("CreateSwapchainKHR", scope=SWAPCHAIN_SCOPE,
         on_success="ut_layer_swapchains_add(self, 1, pSwapchain, pCreateInfo)"),
    Hook("CreateSharedSwapchainsKHR", scope=SWAPCHAIN_SCOPE,
         on_success="ut_layer_swapchains_add(self, swapchainCount, pSwapchains, pCreateInfos)"),
    Hook("GetSwapchainImagesKHR",
         after=["if (result >= VK_SUCCESS && pSwapchainImages) ut_layer_swapchain_images_add("
                "self, swapchain, *pSwapchainImageCount, pSwapchainImages)"]),
    Hook("DestroySwapchainKHR", before=["ut_layer_swapchain_remove(self, swapchain)"]),
]


def create_pipelines(command: str, add: str, deferrable: bool = False) -> Hook:
    """A failed creation sets its own handle to null, and leaves the others valid."""
    return Hook(
        command, scope=role("COMPILE"),
        before=["struct ut_layer_compile compile = ut_layer_compile_begin(self, pipelineCache, "
                "createInfoCount, pCreateInfos, sizeof(*pCreateInfos), "
                f"{'deferredOperation != VK_NULL_HANDLE' if deferrable else 'false'})",
                "pCreateInfos = compile.infos"],
        after=["const bool is_done = result != VK_OPERATION_DEFERRED_KHR",
               f"for (uint32_t i = 0; is_done && i < createInfoCount; i++) {add}",
               "ut_layer_compile_end(&compile, self, is_done ? pPipelines : NULL)"])


ADD_RAY_PIPELINE = ("ut_layer_pipeline_add(self, pPipelines[i], pCreateInfos[i].stageCount, "
                    "pCreateInfos[i].pStages, {})")

SHADERS = [
    Hook("CreateShaderModule", scope=role("COMPILE", size("$codeSize")),
         on_success="ut_layer_module_add(self, *pShaderModule, pCreateInfo)"),
    forget("DestroyShaderModule", "shaderModule", "MODULE", "MODULE_NAME"),
    create_pipelines("CreateGraphicsPipelines",
                     "ut_layer_graphics_pipeline_add(self, pPipelines[i], &pCreateInfos[i])"),
    create_pipelines("CreateComputePipelines",
                     "ut_layer_pipeline_add(self, pPipelines[i], 1, &pCreateInfos[i].stage, NULL)"),
    create_pipelines("CreateRayTracingPipelinesKHR",
                     ADD_RAY_PIPELINE.format("pCreateInfos[i].pLibraryInfo"), deferrable=True),
    create_pipelines("CreateRayTracingPipelinesNV", ADD_RAY_PIPELINE.format("NULL")),
    forget("DestroyPipeline", "pipeline", "PIPELINE", "PIPELINE_NAME"),
    Hook("CreateShadersEXT", scope=role("COMPILE"),
         after=["for (uint32_t i = 0; i < createInfoCount; i++) "
                "ut_layer_shader_add(self, pShaders[i], &pCreateInfos[i])",
                "ut_layer_shaders_compiled(self, createInfoCount, pShaders)"]),
    forget("DestroyShaderEXT", "shader", "SHADER", "SHADER_NAME"),
    Hook("CmdBindPipeline",
         before=["ut_layer_bind_pipeline(&self->bindings, pipelineBindPoint, pipeline)"]),
    Hook("CmdBindShadersEXT",
         before=["ut_layer_bind_shaders(&self->bindings, stageCount, pStages, pShaders)"]),
]


def label(command: str, tracepoint: str, text: str | None = None) -> Hook:
    shown = f", ut_layer_label_text({text})" if text else ""
    if command.startswith("Queue"):
        return Hook(command, before=[
            "pthread_mutex_lock(&self->lock)",
            f"trace_{tracepoint}(ut_vk_queue_trace(self->backend), NULL{shown})",
            "pthread_mutex_unlock(&self->lock)"])
    return Hook(command, before=[f"trace_{tracepoint}(self->trace, commandBuffer{shown})"])


LABEL, MARKER = "pLabelInfo->pLabelName", "pMarkerInfo->pMarkerName"

LABELS = [
    label("CmdBeginDebugUtilsLabelEXT", "start_cmd_buffer_annotation", LABEL),
    label("CmdDebugMarkerBeginEXT", "start_cmd_buffer_annotation", MARKER),
    label("CmdEndDebugUtilsLabelEXT CmdDebugMarkerEndEXT", "end_cmd_buffer_annotation"),
    label("CmdInsertDebugUtilsLabelEXT", "cmd_buffer_annotation_mark", LABEL),
    label("CmdDebugMarkerInsertEXT", "cmd_buffer_annotation_mark", MARKER),
    label("QueueBeginDebugUtilsLabelEXT", "start_queue_annotation", LABEL),
    label("QueueEndDebugUtilsLabelEXT", "end_queue_annotation"),
    label("QueueInsertDebugUtilsLabelEXT", "queue_annotation_mark", LABEL),
    Hook("SetDebugUtilsObjectNameEXT", before=[
        "ut_layer_name_set(self, pNameInfo->objectType, pNameInfo->objectHandle, "
        "pNameInfo->pObjectName)"]),
    # The two enumerations agree on the types that the layer names.
    Hook("DebugMarkerSetObjectNameEXT", before=[
        "ut_layer_name_set(self, (VkObjectType)pNameInfo->objectType, pNameInfo->object, "
        "pNameInfo->pObjectName)"]),
]


def submit(version: str) -> Hook:
    """The back end opens the CPU scope, since it has the submission id."""
    each = "for (uint32_t i = 0; i < submitCount; i++) "
    return Hook(f"QueueSubmit{version}", skips_tracer=True,
                before=[STOP_POLLING, "ut_thread_times_sample()",
                        "ut_layer_memory_sample(self->device)",
                        "ut_layer_executables_sample(self->device)",
                        "if (fence && (uint64_t)fence == self->device->acquire_fence) "
                        "self->device->acquire_fence = 0",
                        f"{each}ut_layer_note_signals{version}(self->device, &pSubmits[i])",
                        "pthread_mutex_lock(&self->lock)"],
                instead=f"u_trace_vk_submit{version}(self->backend, submitCount, pSubmits, fence)",
                after=["pthread_mutex_unlock(&self->lock)"],
                on_success=f"{each}ut_layer_frame_may_end(self, pSubmits[i].pNext)")


QUEUES = [
    Hook("GetDeviceQueue",
         after=["ut_layer_queue_add(self, *pQueue, queueFamilyIndex, queueIndex)"]),
    Hook("GetDeviceQueue2", after=["ut_layer_queue_add(self, *pQueue, "
                                   "pQueueInfo->queueFamilyIndex, pQueueInfo->queueIndex)"]),
    submit(""),
    submit("2"),
    Hook("QueueBindSparse", before_scope=[STOP_POLLING], scope=role("SUBMIT"),
         on_success="for (uint32_t i = 0; i < bindInfoCount; i++) "
                    "ut_layer_frame_may_end(self, pBindInfo[i].pNext)"),
    Hook("QueuePresentKHR", instead="ut_layer_present(self, next, pPresentInfo)"),
]


def wait(commands: str, for_what: str, poll: Poll | None = None) -> Hook:
    return Hook(commands, poll=poll, before_scope=[STOP_POLLING], scope=role(f"WAIT_{for_what}"))


WAITS = [
    Hook("WaitForFences", poll=Poll("*pFences", when="timeout == 0"), scope=role("WAIT_GPU"),
         before_scope=[STOP_POLLING,
                       "if (fenceCount == 1 && (uint64_t)*pFences == self->acquire_fence) { "
                       f'U_TRACE_SCOPE_WITH(({role("WAIT_DISPLAY")}), "vkWaitForFences"); '
                       "return next(device, fenceCount, pFences, waitAll, timeout); }"]),
    wait("WaitSemaphores", "GPU", Poll("*$pSemaphores", when="timeout == 0")),
    wait("GetQueryPoolResults", "GPU",
         Poll("queryPool + firstQuery", when="!(flags & VK_QUERY_RESULT_WAIT_BIT)",
              may_block=True)),
    wait("QueueWaitIdle DeviceWaitIdle", "GPU"),
    wait("AcquireNextImageKHR AcquireNextImage2KHR", "DISPLAY")._replace(
        after=["if ($fence) self->acquire_fence = (uint64_t)$fence"]),
    wait("WaitForPresentKHR WaitForPresent2KHR", "DISPLAY"),
    Hook("GetFenceStatus", skips_tracer=True, poll=Poll("fence")),
    Hook("GetEventStatus", poll=Poll("event", is_finished="result != VK_EVENT_RESET")),
    Hook("GetSemaphoreCounterValue", poll=Poll(
        "semaphore", is_finished="result != VK_SUCCESS || "
                                 "ut_layer_semaphore_is_idle(self, semaphore, *pValue)")),
    Hook("CreateSemaphore", on_success="ut_layer_semaphore_add(self, *pSemaphore, pCreateInfo)"),
    forget("DestroySemaphore", "semaphore", "SEMAPHORE"),
]

HOOKS = [*COMMAND_BUFFERS, *PASSES, *RESOURCES, *SHADERS, *LABELS, *QUEUES, *WAITS,
         *(timed(each, *command) for each in ACTIONS for command in each.commands.items())]
