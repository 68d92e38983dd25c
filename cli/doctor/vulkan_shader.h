/* The compute shader of the Vulkan workload. It is written as SPIR-V here, so that building the
 * command needs no shader compiler. In GLSL it is:
 *
 *     layout(local_size_x = 64) in;
 *     layout(binding = 0) buffer Results { uint words[256]; };
 *
 *     void main()
 *     {
 *         uint value = gl_GlobalInvocationID.x ^ gl_GlobalInvocationID.y;
 *         for (uint i = 0; i < 255; i++)
 *             value = (value ^ (value >> 24)) * 0x2c1b3c6d + i;
 *         if ((value & 255) == 0)
 *             atomicAdd(words[value >> 24], value);
 *     }
 */
#pragma once

#include <stdint.h>

#include "doctor/api.h"

/* An instruction starts with its length in words and its opcode. */
#define OP(opcode, ...) \
    (uint32_t)(sizeof((uint32_t[]){0, __VA_ARGS__}) / 4) << 16 | (opcode), __VA_ARGS__
#define BARE_OP(opcode) (1u << 16 | (opcode))

/* clang-format off */
enum {
    /* Types, constants and variables. */
    T_VOID = 1, T_MAIN, T_BOOL, T_UINT, T_UVEC3, T_WORDS, T_RESULTS, P_INPUT, P_RESULTS, P_WORD,
    C_0, C_1, C_24, C_255, C_256, C_FACTOR, V_ID, V_RESULTS,
    /* The function, its blocks and its values. */
    F_MAIN, B_ENTRY, B_LOOP, B_BODY, B_AFTER, B_STORE, B_END,
    R_ID, R_X, R_Y, R_SEED, R_VALUE, R_I, R_GOES_ON, R_HIGH, R_MIXED, R_PRODUCT, R_NEXT_VALUE,
    R_NEXT_I, R_LOW, R_IS_CHOSEN, R_INDEX, R_WORD, R_OLD,
    ID_BOUND,
};

static const uint32_t ut_doctor_shader[] = {
    0x07230203, 0x00010000, 0, ID_BOUND, 0,
    OP(17, 1),                                           /* Capability Shader */
    OP(14, 0, 1),                                        /* MemoryModel Logical GLSL450 */
    OP(15, 5, F_MAIN, 0x6e69616d, 0, V_ID),              /* EntryPoint GLCompute "main" */
    OP(16, F_MAIN, 17, 64, 1, 1),                        /* ExecutionMode LocalSize */
    OP(71, V_ID, 11, 28),                                /* Decorate BuiltIn GlobalInvocationId */
    OP(71, T_WORDS, 6, 4),                               /* Decorate ArrayStride */
    OP(72, T_RESULTS, 0, 35, 0),                         /* MemberDecorate Offset */
    OP(71, T_RESULTS, 3),                                /* Decorate BufferBlock */
    OP(71, V_RESULTS, 34, 0),                            /* Decorate DescriptorSet */
    OP(71, V_RESULTS, 33, 0),                            /* Decorate Binding */

    OP(19, T_VOID),                                      /* TypeVoid */
    OP(33, T_MAIN, T_VOID),                              /* TypeFunction */
    OP(20, T_BOOL),                                      /* TypeBool */
    OP(21, T_UINT, 32, 0),                               /* TypeInt */
    OP(23, T_UVEC3, T_UINT, 3),                          /* TypeVector */
    OP(43, T_UINT, C_0, 0),                              /* Constant */
    OP(43, T_UINT, C_1, 1),
    OP(43, T_UINT, C_24, 24),
    OP(43, T_UINT, C_255, 255),
    OP(43, T_UINT, C_256, UT_DOCTOR_RESULT_WORDS),
    OP(43, T_UINT, C_FACTOR, 0x2c1b3c6d),
    OP(28, T_WORDS, T_UINT, C_256),                      /* TypeArray */
    OP(30, T_RESULTS, T_WORDS),                          /* TypeStruct */
    OP(32, P_INPUT, 1, T_UVEC3),                         /* TypePointer Input */
    OP(32, P_RESULTS, 2, T_RESULTS),                     /* TypePointer Uniform */
    OP(32, P_WORD, 2, T_UINT),
    OP(59, P_INPUT, V_ID, 1),                            /* Variable */
    OP(59, P_RESULTS, V_RESULTS, 2),

    OP(54, T_VOID, F_MAIN, 0, T_MAIN),                   /* Function */
    OP(248, B_ENTRY),                                    /* Label */
    OP(61, T_UVEC3, R_ID, V_ID),                         /* Load */
    OP(81, T_UINT, R_X, R_ID, 0),                        /* CompositeExtract */
    OP(81, T_UINT, R_Y, R_ID, 1),
    OP(198, T_UINT, R_SEED, R_X, R_Y),                   /* BitwiseXor */
    OP(249, B_LOOP),                                     /* Branch */

    OP(248, B_LOOP),
    OP(245, T_UINT, R_VALUE, R_SEED, B_ENTRY, R_NEXT_VALUE, B_BODY), /* Phi */
    OP(245, T_UINT, R_I, C_0, B_ENTRY, R_NEXT_I, B_BODY),
    OP(176, T_BOOL, R_GOES_ON, R_I, C_255),              /* ULessThan */
    OP(246, B_AFTER, B_BODY, 0),                         /* LoopMerge */
    OP(250, R_GOES_ON, B_BODY, B_AFTER),                 /* BranchConditional */

    OP(248, B_BODY),
    OP(194, T_UINT, R_HIGH, R_VALUE, C_24),              /* ShiftRightLogical */
    OP(198, T_UINT, R_MIXED, R_VALUE, R_HIGH),
    OP(132, T_UINT, R_PRODUCT, R_MIXED, C_FACTOR),       /* IMul */
    OP(128, T_UINT, R_NEXT_VALUE, R_PRODUCT, R_I),       /* IAdd */
    OP(128, T_UINT, R_NEXT_I, R_I, C_1),
    OP(249, B_LOOP),

    OP(248, B_AFTER),
    OP(199, T_UINT, R_LOW, R_VALUE, C_255),              /* BitwiseAnd */
    OP(170, T_BOOL, R_IS_CHOSEN, R_LOW, C_0),            /* IEqual */
    OP(247, B_END, 0),                                   /* SelectionMerge */
    OP(250, R_IS_CHOSEN, B_STORE, B_END),

    OP(248, B_STORE),
    OP(194, T_UINT, R_INDEX, R_VALUE, C_24),
    OP(65, P_WORD, R_WORD, V_RESULTS, C_0, R_INDEX),     /* AccessChain */
    OP(234, T_UINT, R_OLD, R_WORD, C_1, C_0, R_VALUE),   /* AtomicIAdd, device scope, relaxed */
    OP(249, B_END),

    OP(248, B_END),
    BARE_OP(253),                                        /* Return */
    BARE_OP(56),                                         /* FunctionEnd */
};
/* clang-format on */

#undef OP
#undef BARE_OP
