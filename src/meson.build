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

library_dependencies = [threads, zlib, sysprof]
if not cc.has_function('dlopen')
  library_dependencies += cc.find_library('dl')
endif

# The library and the interposers use private names for the two variables of the inline path.
# capture/state.c says why, and keeps the public ones up to date.
private_variable_names = ['-Du_trace_cpu_state=ut_cpu_state', '-Du_trace_scope_thread=ut_this_thread']
own_code_arguments = [private_variable_names, '-DU_TRACE_NEVER_SUSPENDS_', '-fno-plt']

libutrace_static = static_library('utrace',
  library_sources,
  include_directories: private_includes,
  dependencies: library_dependencies,
  c_args: [own_code_arguments, '-fno-semantic-interposition'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
  install: true,
)
same_objects = {
  'objects': libutrace_static.extract_all_objects(recursive: false),
  'dependencies': library_dependencies,
}

version_script = meson.current_source_dir() / 'libutrace.map'
aliases = []
link_inputs = ['libutrace.map']
if standalone
  private_exports = custom_target('private-exports',
    input: ['private_exports.py', shared_library('utrace-probe', kwargs: same_objects),
            'libutrace.map'],
    output: ['private_imports.h', 'private_aliases.ld', 'with_private.map', 'only_private.map'],
    command: [python, '@INPUT0@', find_program('nm', native: true), '@INPUT1@', '@INPUT2@',
              '@OUTDIR@'],
  )
  version_script = private_exports[2].full_path()
  aliases = '-Wl,' + private_exports[1].full_path()
  link_inputs = [private_exports[1], private_exports[2]]
endif

libutrace_shared = shared_library('utrace',
  kwargs: same_objects,
  link_args: [aliases, '-Wl,--version-script=' + version_script, '-Wl,-Bsymbolic-functions',
              '-Wl,-z,nodelete'],
  link_depends: link_inputs,
  version: meson.project_version(),
  install: true,
)

utrace_dep = declare_dependency(
  link_with: libutrace_shared,
  include_directories: public_includes,
  variables: {'generator_dir': generator_dir},
)

# The command line carries its own copy, and may call all its internals.
utrace_internal_dep = declare_dependency(
  link_with: libutrace_static,
  include_directories: private_includes,
  dependencies: library_dependencies,
)

# An interposer asks for the shared library by its full file name, since libutrace.so.0 may be the
# program's own, of another release. Where both names lead to one file, it is loaded once. So an
# interposer is linked against a stub that has this name and only the private symbols. It must be
# installed beside the library, with install_rpath: '$ORIGIN'; the older kind of run path is used
# because LD_LIBRARY_PATH does not override it.
if standalone
  interposer_stub = shared_library('utrace-stub',
    kwargs: same_objects,
    link_args: [aliases, '-Wl,--version-script=' + private_exports[3].full_path(),
                '-Wl,-soname,libutrace.so.' + meson.project_version()],
    link_depends: [private_exports[1], private_exports[3]],
  )
  utrace_interposer_dep = declare_dependency(
    link_with: interposer_stub,
    sources: private_exports[0],
    compile_args: [own_code_arguments, '-include', private_exports[0].full_path()],
    link_args: '-Wl,--disable-new-dtags',
    include_directories: private_includes,
    dependencies: threads,
  )
endif
