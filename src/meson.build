# Each folder adds to library_sources, and includes only from the folders before it.
library_sources = []
subdir('base')
subdir('model')
subdir('perfetto')
subdir('sinks')
subdir('capture')
subdir('cpu')
subdir('print')
subdir('gpu')
if have_vulkan
  subdir('vulkan')
endif

# The library must stay under 200 KB, so only what runs for every event is compiled for speed.
per_event_files = [
  'base/escape.c', 'base/format.c', 'base/hash.c', 'base/intern.c', 'base/map.c',
  'model/nesting.c', 'model/pairing.c',
  'perfetto/encoder.c', 'perfetto/track_events.c',
  'capture/decoder.c',
  'cpu/formatted.c',
  'print/field_printer.c', 'print/printer.c',
  'gpu/batch.c', 'gpu/record.c', 'gpu/retire.c',
]
# Code that calls a driver keeps its unwind tables, so that a backtrace from there reaches the
# program; debuggers unwind the rest by its debug information.
driver_facing_folders = ['gpu', 'vulkan']
no_unwind_tables = ['-fno-asynchronous-unwind-tables', '-fno-unwind-tables']
arguments_by_role = {
  'fast-driver-facing': [],
  'fast-inner': no_unwind_tables,
  'small-driver-facing': ['-Os'],
  'small-inner': ['-Os', no_unwind_tables],
}
sources_by_role = {}
fs = import('fs')
foreach source : library_sources
  folder = fs.name(fs.parent(source))
  role = '@0@-@1@'.format(folder / fs.name(source) in per_event_files ? 'fast' : 'small',
                          folder in driver_facing_folders ? 'driver-facing' : 'inner')
  sources_by_role += {role: sources_by_role.get(role, []) + [source]}
endforeach

library_dependencies = [threads, zlib, sysprof]
library_arguments = ['-fno-plt', '-ffunction-sections']
library_options = {
  'include_directories': private_includes,
  'dependencies': library_dependencies,
  'gnu_symbol_visibility': 'hidden',
  'pic': true,
}
is_optimized = get_option('optimization') in ['2', '3']
parts = []
foreach role, sources : sources_by_role
  parts += static_library(role, sources,
    c_args: [library_arguments, is_optimized ? arguments_by_role[role] : []],
    kwargs: library_options,
  )
endforeach

libutrace = both_libraries('utrace',
  link_whole: parts,
  kwargs: library_options,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'libutrace.map',
    '-Wl,-Bsymbolic-functions',
    '-Wl,--gc-sections',
    '-Wl,-z,nodelete',
    '-Wl,-z,noseparate-code',
  ],
  link_depends: 'libutrace.map',
  version: meson.project_version(),
  install: true,
)

utrace_dep = declare_dependency(
  link_with: libutrace.get_shared_lib(),
  include_directories: public_includes,
  variables: {'generator_dir': generator_dir},
)

# The layer and the command line carry their own copy, and may call its internals.
utrace_internal_dep = declare_dependency(
  link_with: libutrace.get_static_lib(),
  include_directories: private_includes,
  dependencies: library_dependencies,
)
