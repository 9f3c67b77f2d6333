bench_support = declare_dependency(
  link_with: static_library('bench', 'launch.cpp', 'scenes.cpp', dependencies: spi, build_by_default: false),
  include_directories: '.',
  dependencies: spi,
)
foreach name, needs : {'speed': [], 'paper': [], 'network': [dipsp], 'scattering': [training]}
  executable(name, name + '.cpp', dependencies: [bench_support, needs], build_by_default: false)
endforeach
