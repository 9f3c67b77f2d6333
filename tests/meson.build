# Each suite is a file, test_NAME.cpp, with whether this build can compile it.
suites = {
  'base': true,
  'calibrate': true,
  'camera': aravis.found(),
  'commands': true,
  'contract': true,
  'demod': true,
  'dipsp': has_networks,
  'docs': true,
  'error_bars': true,
  'files': true,
  'glue': true,
  'hostile_input': true,
  'layout': true,
  'links': true,
  'materials': true,
  'mosaic': true,
  'optics': true,
  'probe': true,
  'processes': true,
  'provenance': true,
  'references': true,
  'released_files': true,
  'scripts': true,
  'self_calibration': true,
  'sources': true,
  'tsmpn': has_networks,
  'view': true,
}
test_sources = files('forward_model.cpp', 'main.cpp', 'rigs.cpp', 'support.cpp', 'surfaces.cpp')
foreach suite, compiles : suites
  test_sources += compiles ? files('test_@0@.cpp'.format(suite)) : []
endforeach
test_needs = [glue, calibration, camera, bench_support, gstreamer_check, dependency('gio-2.0', include_type: 'system')]
if has_networks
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
# Tests run side by side, so a thread that spins while it waits takes another's core. The networks' many small
# operations are then slower on two threads than on one.
side_by_side = built
side_by_side.set('OMP_WAIT_POLICY', 'passive')
one_thread = built
one_thread.set('OMP_NUM_THREADS', '1')

# Every test is listed, so that one which this build cannot run shows as skipped.
skip = find_program('sh')
tested = [plugins, commands, example]
foreach suite, compiles : suites
  own_environment = suite in ['demod', 'dipsp', 'docs', 'materials', 'scripts', 'self_calibration', 'tsmpn'] ? one_thread : side_by_side
  parts = import('fs').read('test_@0@.cpp'.format(suite)).split('\nSPI_TEST(')
  foreach index : range(1, parts.length())
    name = parts[index].split(')')[0]
    if compiles
      test(name, tests, args: name, suite: suite, env: own_environment, depends: tested, timeout: 900)
    else
      test(name, skip, args: ['-c', 'exit 77'], suite: suite)
    endif
  endforeach
endforeach

shared_module('glib-annotations', 'glib_annotations.cpp', build_by_default: false)
