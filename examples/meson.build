# Built only so that the compiler's warnings and the linters see it.
executable('read_cubes', 'read_cubes.cpp', dependencies: dependency('gstreamer-app-1.0', include_type: 'system'))
