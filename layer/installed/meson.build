# In a folder of its own, since the build folder's manifest has the same name.
manifest_dir = get_option('datadir') / 'vulkan/explicit_layer.d'
library_from_manifest = run_command(python, '-c',
  'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / get_option('libdir'), get_option('prefix') / manifest_dir,
  check: true,
).stdout().strip()

installed_manifest = configure_file(
  input: '../manifest.json.in',
  output: manifest_name,
  configuration: {'FOLDER': library_from_manifest, 'BITS': pointer_bits},
  install_dir: manifest_dir,
)

# `utrace record` gives the loader a folder, which must hold no other layer. This one lies as deep
# as the first, so the same relative path leads to the library.
install_data(installed_manifest, install_dir: get_option('datadir') / 'utrace/vulkan')
