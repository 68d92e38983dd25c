#!/usr/bin/env python3
"""Stands in for Mesa's compilers of OpenCL kernels, which need LLVM, so that the driver files which
call those kernels can be compiled. Its headers declare the kernels, and its other outputs are
empty. It runs in a build folder beside the folder `source`."""
import re
import sys
from pathlib import Path


def panfrost_header():
    lines = ["#pragma once", "#include <stdint.h>",
             "enum libpan_shaders_program { LIBPAN_SHADERS_NUM_PROGRAMS = 1 };"]
    text = "".join(file.read_text() for file in Path("../source/src/panfrost/libpan").glob("*.cl"))
    for name, parameters in dict(re.findall(r"KERNEL\(.*\)\s*(\w+)\(([^)]*)\)", text)).items():
        words = re.findall(r"(\w+)\s*(?:,|$)", parameters)
        members = "".join(f"uint64_t {word}; " for word in words)
        lines += [f"struct {name}_args {{ {members}}};", f"#define {name}(...) (void)0",
                  f"#define {name}_struct(...) (void)0"]
    return lines


def contents(output):
    if re.fullmatch(r"src/intel/.*binding\.h", output):
        return [f"#define gfx{generation}_libiris_write_draw(...) (void)0"
                for generation in (20, 30, 35)]
    if re.fullmatch(r"src/panfrost/libpan/libpan_shaders.*\.h", output):
        return panfrost_header()
    return []


for argument in sys.argv[1:]:
    # SPIR-V is an output of one step and an input of the next, which must leave it alone.
    if re.fullmatch(r"src/.*\.(h|c|cpp|d)", argument) or (
            argument.endswith(".spv") and "clc" in Path(sys.argv[0]).name):
        Path(argument).write_text("".join(f"{line}\n" for line in contents(argument)))
