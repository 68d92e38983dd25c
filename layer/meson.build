# The hooks are generated from the registry that belongs to the headers which the compiler finds.
registry_search = run_command(python, '-B', files('tables/find_registry.py'),
  get_option('vulkan_registry'), cc.cmd_array(), get_option('c_args'),
  check: false,
)
if registry_search.returncode() != 0
  problem = 'The Vulkan layer cannot be built: @0@. Name the right vk.xml with -Dvulkan_registry.'
  problem = problem.format(registry_search.stderr().strip())
  if get_option('vulkan').enabled() or get_option('vulkan_registry') != ''
    error(problem)
  endif
  warning(problem)
  have_layer = false
  subdir_done()
endif
registry = files(registry_search.stdout().strip())

range_table = files('tables/ranges.py')

layer_tracepoints = custom_target('layer-tracepoints',
  input: 'tables/tracepoints.py',
  output: ['layer_tracepoints.c', 'layer_tracepoints.h', 'layer_toggles.h', 'layer_switches.h'],
  command: [python, '-B', '@INPUT@', '-p', generator_dir, '--out', '@OUTDIR@'],
  depend_files: [generator_files, range_table],
)
layer_toggles_header = layer_tracepoints[2]

layer_hooks = custom_target('layer-hooks',
  input: ['tables/generate.py', registry],
  output: ['layer_hooks.c', 'layer_api.c', 'layer_api.h'],
  command: [python, '-B', '@INPUT@', '@OUTDIR@'],
  depend_files: [
    files('tables/hooks.py', 'tables/left_out.py', 'tables/newer.py', 'tables/registry.py'),
    range_table,
  ],
)

layer_library = shared_library('VkLayer_utrace_gpu',
  'arguments.c',
  'bindings.c',
  'buffers.c',
  'caller.c',
  'chain.c',
  'compiles.c',
  'create_device.c',
  'create_instance.c',
  'executables.c',
  'extensions.c',
  'images.c',
  'loader.c',
  'memory.c',
  'names.c',
  'passes.c',
  'physical_device.c',
  'pipelines.c',
  'pools.c',
  'queue.c',
  'recording.c',
  'scopes.c',
  'semaphores.c',
  'statistics.c',
  'swapchains.c',
  'zink.c',
  layer_hooks,
  layer_tracepoints,
  dependencies: interpose_dep,
  gnu_symbol_visibility: 'hidden',
  # The loader unloads a layer with its last instance, while the trace is still open.
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'layer.map', '-Wl,-z,nodelete'],
  link_depends: 'layer.map',
  install: true,
  install_rpath: '$ORIGIN',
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
