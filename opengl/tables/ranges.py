"""What the interposer traces: its toggles, its ranges, and the commands that each range times.

Commands are regular expressions without the "gl", and stand for every vendor's variant too. C
expressions see a command's parameters, and `self`, the current context. `$name(default)` is the
parameter of that name in the commands that have one, and `default` in the others."""
from __future__ import annotations

from typing import Mapping, NamedTuple, Sequence


class Toggle(NamedTuple):
    on: bool
    description: str
    role: str  # of its ranges, as <utrace/args.h> names it


class Arg(NamedTuple):
    name: str
    type: str = "uint32_t"
    format: str = "%u"
    shown: str | None = None
    unit: str | None = None
    value: str | None = None  # an expression of the range's inputs, in place of a parameter


class Range(NamedTuple):
    name: str
    toggle: str
    args: Sequence[Arg] = ()
    # For each command, the values of `inputs`, and then of the `args` that have none.
    commands: Mapping[str, str] = {}
    inputs: Sequence[str] = ()  # C declarations
    end_args: Sequence[Arg] = ()
    end_inputs: Sequence[str] = ()


TOGGLES = {
    "render_pass": Toggle(True, "each run of draws and clears on one framebuffer", "pass"),
    "compute": Toggle(True, "dispatches", "dispatch"),
    "compute_indirect": Toggle(True, "indirect dispatches", "dispatch"),
    "draw": Toggle(False, "every draw: display lists and glBegin too", "draw"),
    "clear": Toggle(True, "clears of textures", "transfer"),
    "copy_buffer": Toggle(True, "copies between buffers", "transfer"),
    "copy_image": Toggle(True, "copies from textures and framebuffers to textures", "transfer"),
    "copy_buffer_to_image": Toggle(True, "uploads to textures", "transfer"),
    "copy_image_to_buffer": Toggle(True, "read-backs of pixels and textures", "transfer"),
    "blit": Toggle(True, "copies and resolves between framebuffers", "transfer"),
    "fill_buffer": Toggle(True, "clears of buffers", "transfer"),
    "update_buffer": Toggle(True, "uploads to buffers", "transfer"),
    "generate_mipmap": Toggle(True, "mipmap generation", "transfer"),
    "label": Toggle(True, "debug groups, markers and U_TRACE_GL_SCOPE", "label"),
}

# The groups of constants that are shown by name.
ENUMS = {"format": ["InternalFormat", "SizedInternalFormat", "PixelFormat"],
         "mode": ["PrimitiveType"], "filter": ["BlitFramebufferFilter"]}


def counts(names: str) -> list[Arg]:
    return [Arg(name) for name in names.split()]


def pixels(names: str) -> list[Arg]:
    return [Arg(name, unit="pixels") for name in names.split()]


def enum(name: str, kind: str) -> Arg:
    return Arg(name, format="%s", shown=f"ut_enum_text({{}}, ut_gl_name_{kind}).text")


def text(name: str, value: str | None = None) -> Arg:
    return Arg(name, "str", "%s", value=value)


def total(name: str, unit: str | None = None) -> Arg:
    return Arg(name, "uint64_t", '%" PRIu64 "', unit=unit)


def shader(value: str) -> Arg:
    return Arg("shader", "uint64_t", '%016" PRIx64 "', unit="id", value=value)


def members(of: str, args: Sequence[Arg]) -> list[Arg]:
    return [arg._replace(value=of + arg.name) for arg in args]


# Hand-written code records these.
STRUCTURE = [
    Range("render_pass", "render_pass",
          members("target->", [
              *pixels("width height"), *counts("samples framebuffer"),
              Arg("color_formats", "struct ut_gl_formats", "%s", "ut_gl_formats_text(&{}).text"),
              enum("depth_format", "format"), text("attachments")]),
          inputs=["const struct ut_gl_target *target"],
          end_args=[*counts("draws clears"), Arg("pipelines", value="programs->members.count"),
                    shader("ut_program_set_hash(programs)"),
                    Arg("shaders", "struct ut_program_hashes", "%s",
                        "ut_program_hashes_text(&{}).text", value="programs->members"),
                    text("shader_name", "ut_name_list_text(&programs->names)")],
          end_inputs=["const struct ut_program_set *programs"]),
    Range("debug_annotation", "label", [text("label")]),
]
INSTANTS = [Range("debug_annotation_mark", "label", [text("label")])]

PROGRAM = ["const struct ut_program *program"]
PROGRAM_ARGS = [shader("program->hash"), text("shader_name", "program->name")]
LOCAL_SIZE = [Arg(f"local_size_{axis}", value=f"program->local_size[{index}]")
              for index, axis in enumerate("xyz")]

DISPATCHES = [
    Range("compute", "compute", counts("groups_x groups_y groups_z") + LOCAL_SIZE + PROGRAM_ARGS,
          {"DispatchCompute(GroupSize)?":
           "ut_gl_compute_program(self), num_groups_x, num_groups_y, num_groups_z"}, PROGRAM),
    Range("compute_indirect", "compute_indirect", LOCAL_SIZE + PROGRAM_ARGS,
          {"DispatchComputeIndirect": "ut_gl_compute_program(self)"}, PROGRAM),
]


class Draw(NamedTuple):
    range: Range
    vertices: str = "UT_GL_MANY_VERTICES"  # how many, where that is known without the GPU
    draws: str = "1"  # what it adds to its pass's `draws`


def draw(name: str, args: Sequence[Arg], commands: Mapping[str, str]) -> Range:
    return Range(name, "draw", [*args, *PROGRAM_ARGS],
                 {command: ", ".join(filter(None, ["ut_gl_draw_program(self)", values]))
                  for command, values in commands.items()}, PROGRAM)


MODE = enum("mode", "mode")
INSTANCES = "$instancecount(1)"
VERTICES = f"(uint64_t)(uint32_t)count * (uint32_t){INSTANCES}"

DRAWS = [
    Draw(draw("draw", [MODE, *counts("vertices instances")],
              {"DrawArrays(Instanced(BaseInstance)?)?": f"mode, count, {INSTANCES}"}), VERTICES),
    Draw(draw("draw_indexed", [MODE, *counts("indices instances")],
              {"Draw(Range)?Elements(Instanced)?(BaseVertex)?(BaseInstance)?":
               f"mode, count, {INSTANCES}"}), VERTICES),
    Draw(draw("draw_multi", [MODE, Arg("draws")], {"MultiDrawArrays": "mode, drawcount"}),
         draws="drawcount"),
    Draw(draw("draw_multi_indexed", [MODE, Arg("draws")],
              {"MultiDrawElements(BaseVertex)?": "mode, drawcount"}), draws="drawcount"),
    *(Draw(draw(f"{name}_indirect", [MODE, Arg("draws")],
                {f"(Multi)?Draw{kind}Indirect": "mode, $drawcount(1)",
                 f"MultiDraw{kind}IndirectBindlessNV": "mode, drawCount"}))
      for name, kind in (("draw", "Arrays"), ("draw_indexed", "Elements"))),
    *(Draw(draw(f"{name}_indirect_count", [MODE, Arg("max_draws")],
                {f"MultiDraw{kind}IndirectCount": "mode, maxdrawcount",
                 f"MultiDraw{kind}IndirectBindlessCountNV": "mode, maxDrawCount"}))
      for name, kind in (("draw", "Arrays"), ("draw_indexed", "Elements"))),
    Draw(draw("draw_byte_count", [MODE, Arg("instances")],
              {"DrawTransformFeedback(Stream)?(Instanced)?": f"mode, {INSTANCES}"})),
    Draw(draw("draw_mesh", [], {"(Multi)?DrawMeshTasks(Indirect(Count)?)?": ""})),
    Draw(draw("draw_pixels", pixels("width height"),
              {"DrawPixels|CopyPixels|Bitmap": "width, height"})),
    Draw(draw("draw_rectangle", [], {"Rect[dfis]v?|DrawTex[fisx]v?OES|DrawTextureNV": ""}), "4"),
    Draw(draw("draw_evaluator", [], {"EvalMesh[12]": ""})),
]
DISPLAY_LIST = draw("draw_list", counts("lists"), {"CallLists?": "$n(1)"})
IMMEDIATE = draw("draw_immediate", [MODE], {})

SIZE = pixels("width height") + [total("texels")]
TEXELS = "(uint64_t)width * $height(1) * $depth(1)"
REGION = f"width, $height(1), {TEXELS}"
TEXTURE = "(Tex|Texture|MultiTex)"
IMAGE = ["struct ut_gl_image image"]
IMAGE_ARGS = members("image.", [*pixels("width height"), enum("format", "format")])
# A texture that is given by a unit other than the active one is not looked up.
TEXTURE_LEVEL = "$texunit(0) ? 0 : $target(0), $texture(0), $level(0)"
TEXTURE_IMAGE = f"ut_gl_texture_image(self, {TEXTURE_LEVEL})"
BYTES = [total("bytes", "bytes")]
PIXEL_BYTES = f"$imageSize({TEXELS} * ut_gl_pixel_size($format(0), $type(0)))"

TRANSFERS = [
    Range("blit", "blit",
          [*pixels("src_width src_height dst_width dst_height"), enum("filter", "filter")],
          {"Blit(Named)?Framebuffer":
           "ut_gl_distance(srcX0, srcX1), ut_gl_distance(srcY0, srcY1), "
           "ut_gl_distance(dstX0, dstX1), ut_gl_distance(dstY0, dstY1), filter"}),
    Range("copy_buffer", "copy_buffer", BYTES,
          {"Copy(Named)?BufferSubData|NamedCopyBufferSubData": "size"}),
    Range("copy_image", "copy_image", SIZE,
          {"CopyImageSubData": "srcWidth, srcHeight, (uint64_t)srcWidth * srcHeight * srcDepth",
           f"Copy{TEXTURE}(Sub)?Image[123]D": REGION}),
    Range("fill_buffer", "fill_buffer", BYTES, {"Clear(Named)?Buffer(Sub)?Data": "$size(0)"}),
    Range("clear_color", "clear", IMAGE_ARGS, {"ClearTex(Sub)?Image": TEXTURE_IMAGE}, IMAGE),
    Range("generate_mipmap", "generate_mipmap", IMAGE_ARGS,
          {"Generate(Texture|MultiTex)?Mipmap": TEXTURE_IMAGE}, IMAGE),
]
TEXTURE_UPLOAD = Range("copy_buffer_to_image", "copy_buffer_to_image",
                       [*SIZE, enum("format", "format"), *BYTES],
                       {f"(Compressed)?{TEXTURE}(Sub)?Image[123]D":
                        f"{REGION}, $internalformat($format(0)), {PIXEL_BYTES}"})
BUFFER_UPLOAD = Range("update_buffer", "update_buffer", BYTES,
                      {"(Named)?Buffer(Data|SubData|Storage)": "size"})
READ_BACK = Range("copy_image_to_buffer", "copy_image_to_buffer", [*IMAGE_ARGS, *BYTES],
                  {"Readn?Pixels|Get(Compressed)?TextureSubImage":
                   "((struct ut_gl_image){.width = width, .height = height, .format = $format(0)})"
                   f", {PIXEL_BYTES}",
                   f"Getn?(Compressed)?{TEXTURE}Image": f"{TEXTURE_IMAGE}, 0"}, IMAGE)

RANGES = [*STRUCTURE, *DISPATCHES, *(each.range for each in DRAWS), DISPLAY_LIST, IMMEDIATE,
          *TRANSFERS, TEXTURE_UPLOAD, BUFFER_UPLOAD, READ_BACK]
