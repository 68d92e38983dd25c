range_table = files('tables/ranges.py')

layer_tracepoints = custom_target('layer-tracepoints',
  input: 'tables/tracepoints.py',
  output: ['layer_tracepoints.c', 'layer_tracepoints.h', 'layer_toggles.h'],
  command: [python, '-B', '@INPUT@', '-p', generator_dir, '--out', '@OUTDIR@'],
  depend_files: [generator_files, range_table],
)
layer_toggles_header = layer_tracepoints[2]

vulkan_api = custom_target('layer-vulkan-api',
  input: 'vulkan_api.h',
  output: 'vulkan_api.txt',
  depfile: 'vulkan_api.d',
  command: [cc.cmd_array(), get_option('c_args'), '-w', '-E', '-P', '-x', 'c', '@INPUT@',
            '-MD', '-MQ', '@OUTPUT@', '-MF', '@DEPFILE@', '-o', '@OUTPUT@'],
)

layer_hooks = custom_target('layer-hooks',
  input: ['tables/generate.py', vulkan_api],
  output: ['layer_hooks.c', 'layer_api.c', 'layer_api.h'],
  command: [python, '-B', '@INPUT@', '@OUTDIR@'],
  depend_files: [files('tables/api.py', 'tables/hooks.py'), range_table],
)

layer_library = shared_library('VkLayer_utrace_gpu',
  'arguments.c',
  'bindings.c',
  'buffers.c',
  'chain.c',
  'commands.c',
  'device.c',
  'extensions.c',
  'handles.c',
  'images.c',
  'instance.c',
  'loader.c',
  'names.c',
  'objects.c',
  'passes.c',
  'pipelines.c',
  'queue.c',
  'show.c',
  'spirv.c',
  layer_hooks,
  layer_tracepoints,
  dependencies: utrace_internal_dep,
  gnu_symbol_visibility: 'hidden',
  # The loader unloads a layer with its last instance, while the trace is still open.
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'layer.map', '-Wl,-z,nodelete'],
  link_depends: 'layer.map',
  install: true,
)

# A 32-bit build installs beside a 64-bit one; the loader takes the manifest that fits the program.
pointer_bits = cc.sizeof('void *') * 8
manifest_name = pointer_bits == 32 ? 'VkLayer_utrace_gpu.32.json' : 'VkLayer_utrace_gpu.json'
configure_file(
  input: 'manifest.json.in',
  output: manifest_name,
  configuration: {'FOLDER': '.', 'BITS': pointer_bits},
)
subdir('installed')
