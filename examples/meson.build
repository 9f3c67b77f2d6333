# Built only so that the compiler's warnings and the linters see it.
app = dependency('gstreamer-app-1.0', include_type: 'system')
example = executable('read_cubes', 'read_cubes.cpp', dependencies: app, build_by_default: false)
