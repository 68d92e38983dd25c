"""The action and synchronisation commands that have no range of their own, and why.

Their time counts towards the range that encloses them. A test fails when the registry has such a
command that is neither timed nor listed here."""
from __future__ import annotations

from typing import NamedTuple


class LeftOut(NamedTuple):
    reason: str
    commands: str
    # Whether a hook tells the back end that an action follows, so that held timestamps precede it.
    announced: bool = True


LEFT_OUT = [
    LeftOut("they only write a value, or signal an event",
            "CmdSetEvent CmdSetEvent2 CmdResetEvent CmdResetEvent2 CmdResetQueryPool "
            "CmdWriteTimestamp CmdWriteTimestamp2 CmdWriteBufferMarkerAMD "
            "CmdWriteBufferMarker2AMD CmdWriteMarkerToMemoryAMD "
            "CmdWriteAccelerationStructuresPropertiesKHR "
            "CmdWriteAccelerationStructuresPropertiesNV CmdWriteMicromapsPropertiesEXT"),
    # The begin of a performance query may have to be the first command, so nothing precedes it.
    LeftOut("they only bracket or mark other work",
            "CmdBeginQuery CmdBeginQueryIndexedEXT CmdEndQuery CmdEndQueryIndexedEXT "
            "CmdBeginConditionalRenderingEXT CmdBeginConditionalRendering2EXT "
            "CmdEndConditionalRenderingEXT CmdBeginCustomResolveEXT CmdSetCheckpointNV "
            "CmdSetPerformanceMarkerINTEL CmdSetPerformanceStreamMarkerINTEL "
            "CmdBeginGpaSessionAMD CmdEndGpaSessionAMD CmdBeginGpaSampleAMD CmdEndGpaSampleAMD "
            "CmdCopyGpaSessionResultsAMD CmdBeginShaderInstrumentationARM "
            "CmdEndShaderInstrumentationARM CmdControlVideoCodingKHR CmdEndVideoCodingKHR",
            announced=False),
    LeftOut("they are part of a pass, a secondary or per-tile execution, which is timed whole",
            "CmdNextSubpass CmdNextSubpass2 CmdExecuteCommands CmdBeginPerTileExecutionQCOM "
            "CmdEndPerTileExecutionQCOM CmdDispatchTileQCOM CmdSubpassShadingHUAWEI "
            "CmdDrawClusterHUAWEI CmdDrawClusterIndirectHUAWEI", announced=False),
    LeftOut("video work is timed by its command buffer",
            "CmdBeginVideoCodingKHR CmdDecodeVideoKHR CmdEncodeVideoKHR CmdOpticalFlowExecuteNV"),
    LeftOut("no driver that the tests can run implements them",
            "CmdBuildMicromapsEXT CmdCopyMicromapEXT CmdCopyMicromapToMemoryEXT "
            "CmdCopyMemoryToMicromapEXT CmdBuildClusterAccelerationStructureIndirectNV "
            "CmdBuildPartitionedAccelerationStructuresNV CmdDecompressMemoryEXT "
            "CmdDecompressMemoryNV CmdDecompressMemoryIndirectCountEXT "
            "CmdDecompressMemoryIndirectCountNV CmdCuLaunchKernelNVX CmdCudaLaunchKernelNV "
            "CmdConvertCooperativeVectorMatrixNV CmdCopyTensorARM CmdDispatchDataGraphARM"),
    LeftOut("they only prepare generated commands",
            "CmdPreprocessGeneratedCommandsEXT CmdPreprocessGeneratedCommandsNV "
            "CmdUpdatePipelineIndirectBufferNV"),
]
