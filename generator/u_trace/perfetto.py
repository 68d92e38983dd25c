"""The header for drivers that keep a Perfetto data source of their own, in C++."""
from __future__ import annotations

from typing import Sequence

from .definitions import HeaderScope, Tracepoint, TracepointArg
from .expressions import function, guarded, includes, indent, load_indirects, with_printed_values

_EVENT = "perfetto::protos::pbzero::GpuRenderStageEvent"

_SHARED = f"""\
#ifndef U_TRACE_PERFETTO_EXTRA_DATA
#define U_TRACE_PERFETTO_EXTRA_DATA
typedef void (*trace_payload_as_extra_func)({_EVENT} *,
    const void *payload, const void *indirect);

__attribute__((format(printf, 3, 4), unused)) static inline void
u_trace_add_extra_data({_EVENT} *event, const char *name,
    const char *format, ...)
{{
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    const int size = vsnprintf(NULL, 0, format, args);
    std::string value(size > 0 ? size + 1 : 1, '\\0');
    vsnprintf(&value[0], value.size(), format, again);
    va_end(again);
    va_end(args);

    auto data = event->add_extra_data();
    data->set_name(name);
    data->set_value(value.c_str());
}}
#endif
"""


def render_perfetto_header(tracepoints: Sequence[Tracepoint], basename: str,
                           header_name: str | None) -> str:
    lines = [f"__attribute__((unused)) static const char *const {basename}_names[] = {{",
             *indent(f'"{tp.name}",' for tp in tracepoints), "};", "",
             "#if defined(__cplusplus) && "
             "(defined(PERFETTO_DCHECK) || __has_include(<perfetto.h>))",
             "#ifndef PERFETTO_DCHECK /* the SDK may have come in through another header */",
             "#include <perfetto.h>", "#endif", "",
             *(f"#include <{name}>"
               for name in ("inttypes.h", "stdarg.h", "stdio.h", "string.h", "string")), ""]
    if header_name:
        lines += [f'#if __has_include("{header_name}")', f'#include "{header_name}"', "#endif"]
    lines += [*includes(HeaderScope.PERFETTO), "", _SHARED]
    for tp in tracepoints:
        lines += function(
            f"__attribute__((unused)) static inline void\n"
            f"trace_payload_as_extra_{tp.name}({_EVENT} *__ut_event,\n"
            f"    const struct trace_{tp.name} *__entry, const void *__ut_indirect)",
            ["(void)__ut_event;", "(void)__entry;", "(void)__ut_indirect;", *load_indirects(tp),
             *(line for arg in tp.printed for line in _extra(tp, arg))])
    return guarded([*lines, "#endif", ""])


def _extra(tp: Tracepoint, arg: TracepointArg) -> list[str]:
    call = f'u_trace_add_extra_data(__ut_event, "{arg.name}", "{arg.c_format}", '
    if arg.perfetto_field:
        field = arg.perfetto_field if isinstance(arg.perfetto_field, str) else arg.name
        call = f"__ut_event->set_{field}("
    return with_printed_values(tp, [arg], lambda values: f"{call}{values[0]});", "PERFETTO")
