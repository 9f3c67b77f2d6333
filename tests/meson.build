test_sources = files(
  'main.cpp',
  'support.cpp',
  'test_base.cpp',
  'test_calibrate.cpp',
  'test_commands.cpp',
  'test_contract.cpp',
  'test_demod.cpp',
  'test_docs.cpp',
  'test_files.cpp',
  'test_glue.cpp',
  'test_hostile_input.cpp',
  'test_mosaic.cpp',
  'test_optics.cpp',
  'test_probe.cpp',
  'test_references.cpp',
  'test_scripts.cpp',
  'test_sources.cpp',
  'test_view.cpp',
)
test_sources += files(aravis.found() ? 'test_camera.cpp' : 'test_without_camera.cpp')
test_needs = [glue, camera, bench_support, gstreamer_check, dependency('gio-2.0', include_type: 'system')]
if has_networks
  test_sources += files('test_dipsp.cpp', 'test_tsmpn.cpp')
  test_needs += training
endif

tests = executable(
  'spi-tests',
  test_sources,
  cpp_args: [
    '-DSPI_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    '-DSPI_NETWORKS=@0@'.format(has_networks),
    '-DSPI_CAMERAS=@0@'.format(aravis.found()),
  ],
  dependencies: test_needs,
  override_options: ['optimization=1'],
  build_by_default: false,
)

built = environment({'GST_REGISTRY_1_0': meson.project_build_root() / 'registry.bin'})
built.prepend('GST_PLUGIN_PATH_1_0', meson.project_build_root() / 'plugins')
built.prepend('PATH', meson.project_build_root() / 'tools')
meson.add_devenv(built)
test('gst-spi', tests, env: built, depends: [plugins, example], timeout: 3600)

shared_module('glib-annotations', 'glib_annotations.cpp', build_by_default: false)
