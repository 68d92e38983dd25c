"""Every command that the interposer hooks. Commands and C expressions are as in ranges.py.

`$call` forwards the command, and `result` is what it returned. `$command` is its name, quoted."""
from __future__ import annotations

from typing import NamedTuple, Sequence

from ranges import (BUFFER_UPLOAD, DISPATCHES, DISPLAY_LIST, DRAWS, PIXEL_BYTES, READ_BACK, TEXELS,
                    TEXTURE, TEXTURE_LEVEL, TEXTURE_UPLOAD, TRANSFERS, Draw, Range)


class Shortcut(NamedTuple):
    """The common case of a frequent command, which gets a function with no stack frame."""
    when: str
    code: Sequence[str] = ()


class Hook(NamedTuple):
    """The members that hold code are in the order in which it runs."""
    commands: str
    prefix: str = "gl"
    needs_context: bool = True  # without a current one, the call is only forwarded
    shortcut: Shortcut | None = None
    before: Sequence[str] = ()
    scope: str | None = None  # the role and arguments of a CPU scope named after the command
    scope_when: str = "true"
    instead: str = "$call"
    in_scope: Sequence[str] = ()
    after: Sequence[str] = ()


def role(name: str, *args: str) -> str:
    return ", ".join([f"U_TRACE_ROLE({name})", *args])


def size(value: str) -> str:
    return f'U_TRACE_BYTES("bytes", {value})'


TRACE = "&self->timer.trace"
ENTER = "const uint64_t entered_ns = ut_gl_timer_enter_driver(&self->timer)"
LEAVE = "ut_gl_timer_leave_driver(&self->timer, entered_ns)"
SUBMIT = "ut_gl_submit(self)"
COLLECT = "ut_gl_timer_collect(&self->timer)"
STOP_POLLING = "ut_polling_stop()"
IS_LARGE = "size >= UT_GL_LARGE_UPLOAD"


# Ranges.

def timed(of: Range, values: str, hook: Hook, begin: str) -> Hook:
    """Wraps a range around `hook`. `begin` says whether the command does work that can be timed."""
    count, attach = ([f"if (traced) ut_gl_{step}(self, UT_GL_DISPATCHES)"] * (of in DISPATCHES)
                     for step in ("count_work", "attach_statistics"))
    # A read-back waits by itself, and a small upload takes no time worth a wait.
    waits = ("false" if of.toggle == "draw" or of is READ_BACK else
             IS_LARGE if of is BUFFER_UPLOAD else "true")
    return hook._replace(
        before=[*hook.before, f"const bool works = {begin}",
                f"const bool traced = works && trace_start_{of.name}_is_on({TRACE})",
                f"if (traced && {waits}) ut_gl_timer_await_rasteriser(&self->timer)", *count,
                f"if (traced) UT_GL_RECORD(self, start_{of.name}, {values})",
                "if (works) ut_gl_timer_note_work(&self->timer)", ENTER],
        after=[LEAVE, *attach, f"if (traced) UT_GL_RECORD(self, end_{of.name})", *hook.after])


def actions(of: Range, hook: Hook = Hook(""), when: str = "true") -> list[Hook]:
    return [timed(of, values, hook._replace(commands=commands),
                  f"{when} && ut_gl_begin_action(self)")
            for commands, values in of.commands.items()]


def draws(draw: Draw) -> list[Hook]:
    shortcut = Shortcut(f"{draw.vertices} < self->plain_draw_limit",
                        [f"self->pass.draws += {draw.draws}"])
    return [timed(draw.range, values, Hook(commands, shortcut=shortcut),
                  f"ut_gl_begin_draw(self, {draw.draws})")
            for commands, values in draw.range.commands.items()]


DEFINE_TEXTURE = (f"ut_gl_texture_define(self, {TEXTURE_LEVEL}, "
                  "(struct ut_gl_image){$width(0), $height(1), "
                  "$internalformat($internalFormat(0)), $samples(0)})")

# glTexImage2D and its like define a texture, and upload to it if they are given pixels.
DEFINES = f"if ($internalformat(0)) {DEFINE_TEXTURE}"
HAS_PIXELS = "($pixels($data($bits(0))) || ut_gl_unpacks_from_buffer(self))"

RANGE_HOOKS = [
    *(hook for each in DRAWS for hook in draws(each)),
    *(timed(DISPLAY_LIST, values, Hook(commands, after=["ut_gl_after_display_lists(self)"]),
            "ut_gl_begin_display_lists(self, $n(1))")
      for commands, values in DISPLAY_LIST.commands.items()),
    *(hook for each in DISPATCHES + TRANSFERS for hook in actions(
        each, Hook("", after=[DEFINES] if each.name == "copy_image" else []))),
    *actions(TEXTURE_UPLOAD,
             Hook("", after=[DEFINES], scope_when="works",
                  scope=role("TRANSFER", f'U_TRACE_UINT("texels", {TEXELS})', size(PIXEL_BYTES))),
             HAS_PIXELS),
    *actions(BUFFER_UPLOAD,
             Hook("", shortcut=Shortcut(f"!({IS_LARGE}) && self->pass.state != UT_GL_PASS_CLOSED"),
                  scope=role("TRANSFER", size("size")), scope_when=f"works && {IS_LARGE}"), "data"),
    *actions(READ_BACK,
             Hook("", before=["const bool stalls = !ut_gl_packs_to_buffer(self)", STOP_POLLING],
                  scope=role("WAIT_GPU"), scope_when="stalls",
                  after=[f"if (stalls) {SUBMIT}, {COLLECT}"])),
    Hook("Clear|Clear(Buffer|NamedFramebuffer)(iv|uiv|fv|fi)|Accum",
         before=["ut_gl_begin_clear(self, $framebuffer(self->draw_framebuffer))", ENTER],
         after=[LEAVE]),
    Hook("Begin", before=["ut_gl_begin_immediate(self, mode)"]),
    Hook("End", before=[ENTER], after=[LEAVE, "ut_gl_end_immediate(self)"]),
    Hook("NewList", before=["ut_gl_before_new_list(self, mode)"],
         after=["ut_gl_note_list_mode(self)"]),
    Hook("EndList", after=["ut_gl_note_list_mode(self)"]),
]

LABELLED = "ut_gl_object_to_driver"

GROUP_HOOKS = [
    Hook("PushDebugGroup", after=["ut_gl_push_debug_group(self, source, length, message)"]),
    Hook("PopDebugGroup", before=["ut_gl_pop_group(self, UT_GL_DEBUG_GROUP)"]),
    Hook("PushGroupMarkerEXT", after=["ut_gl_push_marker(self, length, marker)"]),
    Hook("PopGroupMarkerEXT", before=["ut_gl_pop_group(self, UT_GL_MARKER)"]),
    Hook("InsertEventMarkerEXT", after=["ut_gl_insert_mark(self, length ? length : -1, marker)"]),
    Hook("DebugMessageInsert(?!AMD)",
         after=["if (type == GL_DEBUG_TYPE_MARKER) ut_gl_insert_mark(self, length, buf)"]),
    Hook("ObjectLabel", before=[f"name = {LABELLED}(&self->timer.queries, identifier, name)"],
         after=["ut_gl_label_object(self, identifier, name, length, label)"]),
    Hook("LabelObjectEXT", before=[f"object = {LABELLED}(&self->timer.queries, type, object)"],
         after=["ut_gl_label_object(self, type, object, length ? length : -1, label)"]),
]


# Framebuffers, and the images that are attached to them.

FRAMEBUFFER_HOOKS = [
    Hook("BindFramebuffer", before=["ut_gl_bind_framebuffer(self, target, framebuffer)"]),
    Hook("(Named)?Framebuffer(Renderbuffer|Texture([123]D|Layer|Face|2DMultisample|"
         "(Multisample)?Multiview)?)",
         before=["ut_gl_change_framebuffer(self, $framebuffer("
                 "ut_gl_bound_framebuffer(self, $target(0))))"]),
    Hook("DeleteFramebuffers", before=["ut_gl_delete_framebuffers(self, n, framebuffers)"]),
    Hook("Viewport", before=["self->viewport_size = (uint32_t)width << 16 ^ (uint32_t)height"]),
    Hook(f"{TEXTURE}(Storage(Mem)?[123]D(Multisample)?|Image[23]DMultisample)",
         scope=role("ALLOCATE"), after=[DEFINE_TEXTURE]),
    Hook("TextureView", after=["ut_gl_texture_view(self, texture, origtexture, internalformat, "
                               "minlevel)"]),
    Hook("EGLImageTarget(Texture2DOES|Tex(ture)?StorageEXT)",
         after=["ut_gl_texture_define(self, $target(0), $texture(0), 0, (struct ut_gl_image){0})"]),
    Hook("(Named)?RenderbufferStorage(Multisample)?", scope=role("ALLOCATE"),
         after=["ut_gl_renderbuffer_define(self, $renderbuffer(0), (struct ut_gl_image){width, "
                "height, internalformat, $samples(0)})"]),
    Hook("EGLImageTargetRenderbufferStorageOES",
         after=["ut_gl_renderbuffer_define(self, 0, (struct ut_gl_image){0})"]),
    Hook("DeleteTextures", before=["ut_gl_images_delete(self, GL_TEXTURE, n, textures)"]),
    Hook("DeleteRenderbuffers",
         before=["ut_gl_images_delete(self, GL_RENDERBUFFER, n, renderbuffers)"]),
]


# Shaders and programs.

def compiles(commands: str, name: str, *notes: str) -> Hook:
    return Hook(commands, scope=role("COMPILE"),
                in_scope=[*notes, f"ut_gl_describe_compile(self, {name})"])


PROGRAM_HOOKS = [
    Hook("CreateShader", after=["ut_gl_shader_create(self->shared, result, type)"]),
    Hook("CreateProgram", after=["ut_gl_shader_create(self->shared, result, 0)"]),
    Hook("DeleteShader|DeleteProgram|DeleteObjectARB",
         before=["ut_gl_delete_program(self, $shader($program($obj(0))))"]),
    Hook("ShaderSource",
         after=["ut_gl_shader_set_source(self->shared, shader, count, (const char *const *)string, "
                "length)"]),
    Hook("ShaderBinary",
         after=["for (GLsizei i = 0; shaders && i < count; i++) "
                "ut_gl_shader_set_binary(self->shared, shaders[i], binary, length)"]),
    Hook("AttachShader", after=["ut_gl_shader_attach(self->shared, program, shader)"]),
    Hook("DetachShader", after=["ut_gl_shader_detach(self->shared, program, shader)"]),
    compiles("CompileShader(Include)?|SpecializeShader", "shader"),
    compiles("LinkProgram", "program", "ut_gl_shader_link(self->shared, program)",
             "ut_gl_programs_changed(self)"),
    compiles("ProgramBinary", "program",
             "ut_gl_shader_set_binary(self->shared, program, binary, length)",
             "ut_gl_programs_changed(self)"),
    compiles("CreateShaderProgramv", "result",
             "ut_gl_shader_create_linked(self->shared, result, type, count, "
             "(const char *const *)strings)"),
    Hook("ProgramStringARB", scope=role("COMPILE")),
    # A driver that compiles on other threads makes the program wait when it asks for the outcome.
    *(Hook(f"Get{kind}iv(?!NV|ARB)", shortcut=Shortcut(f"pname != GL_{status}_STATUS"),
           scope=role("COMPILE"), in_scope=[f"ut_gl_describe_compile(self, {kind.lower()})"])
      for kind, status in (("Shader", "COMPILE"), ("Program", "LINK"))),
    Hook("UseProgram", before=["ut_gl_use_program(self, program)"]),
    Hook("BindProgramPipeline", before=["ut_gl_bind_pipeline(self, pipeline)"]),
    Hook("UseProgramStages", before=["ut_gl_use_program_stages(self, pipeline, stages, program)"]),
    Hook("DeleteProgramPipelines", before=["ut_gl_delete_pipelines(self, n, pipelines)"]),
]


# Calls that hand work to the GPU, or wait for it.

def waits(commands: str, prefix: str = "gl") -> Hook:
    return Hook(commands, prefix, before=[SUBMIT, STOP_POLLING], scope=role("WAIT_GPU"),
                after=[COLLECT])


def sync_wait(commands: str, prefix: str, is_finished: str) -> Hook:
    return Hook(commands, prefix, needs_context=prefix == "gl",
                before=["ut_gl_before_sync_wait(self)", f"if (timeout) {STOP_POLLING}"],
                scope=role("WAIT_GPU"), scope_when="timeout",
                after=[f"if (!timeout) ut_polling_note($command, (uintptr_t)sync, {is_finished})"])


def maps(commands: str, reads: str) -> Hook:
    """A map for reading waits for the work that writes the buffer. One for writing need not."""
    return Hook(commands, before=[f"const bool reads = {reads}", f"if (reads) {SUBMIT}"],
                instead="UT_GL_MAP(reads, $length(0), $command, $call)")


SYNC_HOOKS = [
    Hook("Flush", instead="ut_gl_flush(self, next)"),
    waits("Finish|FinishFenceNV|Get(Named)?BufferSubData"),
    waits("WaitGL", "glX"),
    waits("WaitGL|WaitClient", "egl"),
    Hook("FenceSync|SetFenceNV", before=["ut_gl_before_fence(self)"]),
    Hook("CreateSync", "egl", before=["ut_gl_before_fence(self)"]),
    sync_wait("ClientWaitSync", "gl", "result != GL_TIMEOUT_EXPIRED"),
    sync_wait("ClientWaitSync", "egl", "result != EGL_TIMEOUT_EXPIRED"),
    Hook("GetSynciv", shortcut=Shortcut("pname != GL_SYNC_STATUS || count < 1 || !values"),
         before=["ut_gl_before_sync_wait(self)"],
         after=["ut_polling_note($command, (uintptr_t)sync, *values != GL_UNSIGNALED)"]),
    maps("Map(Named)?Buffer", "access != GL_WRITE_ONLY"),
    maps("Map(Named)?BufferRange", "access & GL_MAP_READ_BIT")._replace(
        shortcut=Shortcut("access & GL_MAP_UNSYNCHRONIZED_BIT")),
    Hook("MemoryBarrier(ByRegion)?|TextureBarrier",
         shortcut=Shortcut("!self->timer.is_llvmpipe"), before=[ENTER], after=[LEAVE]),
    Hook("WaitVideoSyncSGI|WaitFor[MS][sb]cOML", "glX", needs_context=False,
         scope=role("WAIT_DISPLAY")),
]


# The program's own queries, and state that reading changes.

TO_DRIVER = "id = ut_gl_query_to_driver(&self->timer.queries, id)"
MAKE_WAY = "ut_gl_before_programs_query(self, $target(0))"
NOTE_USE = "ut_gl_note_query_use(self, id)"


def returns_names(commands: str, names: str, *first: str) -> Hook:
    return Hook(commands, before=[*first, f"const GLuint replaced = ut_gl_mark_names({names})"],
                after=[f"ut_gl_names_to_program(&self->timer.queries, {names}, replaced)"])


QUERY_HOOKS = [
    returns_names("GenQueries|CreateQueries|GenOcclusionQueriesNV", "n, ids"),
    returns_names("GetQuery(Indexed)?iv", "pname == GL_CURRENT_QUERY, (GLuint *)params",
                  MAKE_WAY),
    Hook("DeleteQueries|DeleteOcclusionQueriesNV",
         instead="ut_gl_queries_delete(&self->timer.queries, next, n, ids)"),
    Hook("BeginQuery(Indexed)?|QueryCounter|BeginOcclusionQueryNV",
         before=[MAKE_WAY, NOTE_USE, TO_DRIVER]),
    Hook("EndQuery(Indexed)?", before=[MAKE_WAY]),
    Hook("IsQuery|IsOcclusionQueryNV|BeginConditionalRender(NVX)?|GetQueryBufferObjectu?i(64)?v|"
         "GetOcclusionQueryu?ivNV|QueryObjectParameteruiAMD", before=[TO_DRIVER]),
    Hook("GetQueryObjectu?i(64)?v",
         before=["const bool to_memory = ut_gl_before_query_read(self, id, pname)", TO_DRIVER],
         scope=role("WAIT_GPU"), scope_when="to_memory && pname == GL_QUERY_RESULT",
         after=["if (to_memory && pname == GL_QUERY_RESULT_AVAILABLE && params) "
                "ut_polling_note($command, id, *params)"]),
    Hook("GetObjectLabel", before=[f"name = {LABELLED}(&self->timer.queries, identifier, name)"]),
    Hook("Get(Boolean|Integer|Integer64|Float)v",
         shortcut=Shortcut("pname != GL_GPU_DISJOINT_EXT || !data || !self->driver.has_disjoint"),
         after=["if (ut_gl_timer_share_disjoint(&self->timer, *data != 0)) *data = 1"]),
    Hook("GetGraphicsResetStatus",
         after=["if (result != GL_NO_ERROR) ut_gl_timer_lose(&self->timer)"]),
]


# The window systems.

def platform(commands: str, prefix: str, **code: Sequence[str]) -> Hook:
    return Hook(commands, prefix, needs_context=False, before=code.get("before", ()),
                after=code.get("after", ()))


def window_system_hooks(prefix: str, system: str, succeeded: str) -> list[Hook]:
    swaps = {"glX": "SwapBuffers(MscOML)?|CopySubBufferMESA",
             "egl": "SwapBuffers(WithDamage)?|PostSubBufferNV"}[prefix]
    return [
        Hook("GetProcAddress", prefix, needs_context=False,
             instead=f"ut_gl_get_proc_address({system}, (const char *)procName, $call)"),
        Hook("Create(New)?Context(Attribs|WithConfig)?", prefix, needs_context=False,
             scope=role("CREATE"),
             after=[f"ut_gl_context_add({system}, dpy, result, "
                    "$shareList($share_list($share_context(0))))"]),
        platform("DestroyContext", prefix, before=["ut_gl_context_destroy(ctx)"]),
        platform("Make(Context)?Current(Read)?", prefix,
                 before=[f"struct ut_gl_switch change = ut_gl_begin_switch({system}, ctx, "
                         "(uintptr_t)$draw($drawable(0)))"],
                 after=["ut_gl_end_switch(&change, result)"]),
        Hook(swaps, prefix, needs_context=False,
             before=["struct ut_gl_swap swap = "
                     "ut_gl_begin_swap((uintptr_t)$surface($drawable(0)))"],
             instead="UT_GL_PRESENT(&swap, $command, $call)",
             after=[f"ut_gl_end_swap(&swap, {succeeded})"]),
        platform("SwapInterval", prefix,
                 before=["ut_gl_set_swap_interval($drawable(0), (int)interval)"]),
        platform("Destroy(Surface|Window|Pbuffer)", prefix,
                 before=["ut_gl_surface_remove((uintptr_t)$surface($win($pbuf(0))))"]),
    ]


WINDOW_SYSTEM_HOOKS = [
    *window_system_hooks("glX", "&ut_gl_glx", "true"),
    *window_system_hooks("egl", "&ut_gl_egl", "result"),
    platform("ReleaseThread", "egl",
             before=["struct ut_gl_switch change = ut_gl_begin_switch(&ut_gl_egl, NULL, 0)"],
             after=["ut_gl_end_switch(&change, result)"]),
    platform("Terminate", "egl", before=["ut_gl_display_close(dpy)"]),
]

HOOKS = (RANGE_HOOKS + GROUP_HOOKS + FRAMEBUFFER_HOOKS + PROGRAM_HOOKS + SYNC_HOOKS + QUERY_HOOKS
         + WINDOW_SYSTEM_HOOKS)

# What the interposer calls itself, beside the hooked commands.
CALLED = """glGetRenderbufferParameteriv glGetNamedFramebufferAttachmentParameteriv
    glIsFramebuffer
    glGetString glGetStringi glBindBuffer glGetFramebufferAttachmentParameteriv
    eglGetCurrentContext eglQuerySurface
    glXQueryDrawable glXQueryContext glXGetFBConfigs glXGetFBConfigAttrib
    glXCreatePbuffer glXGetCurrentContext""".split()
