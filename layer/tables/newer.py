"""The commands that the layer hooks even when it is built with headers that predate them.

A program may be newer than the layer. Passing these through unseen would falsify what the layer
tracks, or leave ordinary draws, dispatches and copies untimed. Their types are in vulkan_api.h."""
from __future__ import annotations

from registry import Command, Parameter


def _command(name: str, parameters: str, returns: str = "void",
             alias_of: str | None = None) -> Command:
    declarations = [each.strip() for each in parameters.split(",")]
    words = [each.replace("const", " ").replace("*", " ").split() for each in declarations]
    parsed = [Parameter(declaration, type_, parameter)
              for declaration, (type_, parameter) in zip(declarations, words)]
    return Command(name, returns, parsed, alias_of)


def _recorded(names: str, parameters: str, alias_of: str | None = None) -> list[Command]:
    return [_command(name, f"VkCommandBuffer commandBuffer, {parameters}", alias_of=alias_of)
            for name in names.split()]


DESTINATION = "const VkDeviceAddressRangeKHR *pDstRange, VkFlags dstFlags"

NEWER_COMMANDS = [
    *_recorded("CmdEndRendering2EXT CmdBeginPerTileExecutionQCOM CmdEndPerTileExecutionQCOM",
               "const void *pInfo"),
    *_recorded("CmdEndRendering2KHR", "const void *pInfo", alias_of="CmdEndRendering2EXT"),
    *_recorded("CmdBindShadersEXT", "uint32_t stageCount, const VkShaderStageFlagBits *pStages, "
                                    "const VkShaderEXT *pShaders"),
    _command("DestroyShaderEXT",
             "VkDevice device, VkShaderEXT shader, const VkAllocationCallbacks *pAllocator"),
    _command("WaitForPresent2KHR", "VkDevice device, VkSwapchainKHR swapchain, const void *pInfo",
             "VkResult"),
    *_recorded("CmdDispatchIndirect2KHR", "const VkDispatchIndirect2InfoKHR *pInfo"),
    *_recorded("CmdDrawIndirect2KHR CmdDrawIndexedIndirect2KHR CmdDrawMeshTasksIndirect2EXT",
               "const VkDrawIndirect2InfoKHR *pInfo"),
    *_recorded("CmdDrawIndirectCount2KHR CmdDrawIndexedIndirectCount2KHR "
               "CmdDrawMeshTasksIndirectCount2EXT", "const VkDrawIndirectCount2InfoKHR *pInfo"),
    *_recorded("CmdDrawIndirectByteCount2EXT",
               "uint32_t instanceCount, uint32_t firstInstance, "
               "const VkBindTransformFeedbackBuffer2InfoEXT *pCounterInfo, uint32_t counterOffset, "
               "uint32_t vertexStride"),
    *_recorded("CmdCopyMemoryKHR", "const VkCopyDeviceMemoryInfoKHR *pCopyMemoryInfo"),
    *_recorded("CmdCopyMemoryToImageKHR CmdCopyImageToMemoryKHR",
               "const VkCopyDeviceMemoryImageInfoKHR *pCopyMemoryInfo"),
    *_recorded("CmdFillMemoryKHR", f"{DESTINATION}, uint32_t data"),
    *_recorded("CmdUpdateMemoryKHR", f"{DESTINATION}, VkDeviceSize dataSize, const void *pData"),
    *_recorded("CmdCopyQueryPoolResultsToMemoryKHR",
               "VkQueryPool queryPool, uint32_t firstQuery, uint32_t queryCount, "
               "const VkStridedDeviceAddressRangeKHR *pDstRange, VkFlags dstFlags, "
               "VkQueryResultFlags queryResultFlags"),
]
