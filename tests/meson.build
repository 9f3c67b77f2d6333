test_sources = files(
  'main.cpp',
  'support.cpp',
  'test_base.cpp',
  'test_demod.cpp',
  'test_dipsp.cpp',
  'test_files.cpp',
  'test_glue.cpp',
  'test_mosaic.cpp',
  'test_optics.cpp',
  'test_scripts.cpp',
  'test_sources.cpp',
  'test_tsmpn.cpp',
  'test_view.cpp',
)
test_sources += files(aravis.found() ? 'test_camera.cpp' : 'test_without_camera.cpp')

executable(
  'spi-tests',
  test_sources,
  cpp_args: '-DSPI_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  dependencies: [glue, camera, training, bench_support, gstreamer_check],
  override_options: ['optimization=1'],
  build_by_default: false,
)
