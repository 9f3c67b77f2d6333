test_sources = files(
  'main.cpp',
  'support.cpp',
  'test_base.cpp',
  'test_calibrate.cpp',
  'test_commands.cpp',
  'test_demod.cpp',
  'test_files.cpp',
  'test_glue.cpp',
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

executable(
  'spi-tests',
  test_sources,
  cpp_args: ['-DSPI_SOURCE_ROOT="@0@"'.format(meson.project_source_root()), '-DSPI_NETWORKS=@0@'.format(has_networks)],
  dependencies: test_needs,
  override_options: ['optimization=1'],
  build_by_default: false,
)
