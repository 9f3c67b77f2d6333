bench_support = declare_dependency(
  link_with: static_library('bench', 'launch.cpp', 'scenes.cpp', dependencies: spi, build_by_default: false),
  include_directories: '.',
  dependencies: spi,
)
narrow = shared_module('narrow', 'narrow.cpp', dependencies: highway, build_by_default: false)
executable(
  'speed',
  'speed.cpp',
  'baselines.cpp',
  cpp_args: ['-DSPI_NARROW="@0@"'.format(narrow.full_path()), '-DSPI_NETWORKS=@0@'.format(has_networks)],
  dependencies: bench_support,
  link_depends: narrow,
  build_by_default: false,
)
foreach name, needs : {'paper': [], 'network': [dipsp, tsmpn], 'scattering': [training]}
  executable(name, name + '.cpp', dependencies: [bench_support, needs], build_by_default: false)
endforeach
