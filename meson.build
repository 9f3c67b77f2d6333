project(
  'gst-spi',
  'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: [
    'cpp_std=c++20',
    'buildtype=release',
    'warning_level=2',
    'b_ndebug=if-release',
    'unity=on',
    'unity_size=100',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  '-DSPI_VERSION="@0@"'.format(meson.project_version()),
  # Our own loops are threaded already.
  '-DEIGEN_DONT_PARALLELIZE',
  '-fno-math-errno',
  # Instrument files get 0.1 rather than 0.10000000000000001.
  '-DTOML_FLOAT_CHARCONV=1',
  '-DTOML_HEADER_ONLY=0',
  language: 'cpp',
)

# In a unity build, GCC takes every source for a header.
add_project_arguments(cpp.get_supported_arguments('-Wno-subobject-linkage'), language: 'cpp')

if host_machine.cpu_family() == 'x86_64'
  # The oldest set that our vector kernels can be compiled for. Wider ones are chosen at run time.
  add_project_arguments('-mssse3', language: 'cpp')
endif

threads = [dependency('threads'), dependency('openmp')]
glib = dependency('glib-2.0', include_type: 'system')
eigen = dependency('eigen3', include_type: 'system')
pango = dependency('pangocairo', include_type: 'system')
lapack = cpp.find_library('lapack', dirs: get_option('prefix_of_dependencies') / 'lib')
zlib = dependency('zlib', include_type: 'system')
tiff = dependency('libtiff-4', version: '>=4.5', include_type: 'system')
aravis = dependency('aravis-0.8', version: '>=0.8.26', required: get_option('aravis'), include_type: 'system')
gstreamer = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-video-1.0']
  gstreamer += dependency(name, version: '>=1.22', include_type: 'system')
endforeach
foreach header : ['toml++/toml.h', 'nlohmann/json.hpp', 'CLI/CLI.hpp']
  cpp.has_header(header, required: true)
endforeach

# Highway compiles each kernel for every target that it knows, unless told otherwise. AVX-512, AVX2 and SSSE3 cover the
# machines in use. Scalable vectors cannot be held in the arrays that our register tiles are.
unused_targets = '(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)'
if host_machine.cpu_family() == 'x86_64'
  unused_targets = '((HWY_AVX3-1)|HWY_SSE4)'
endif
highway = declare_dependency(
  dependencies: dependency('libhwy', include_type: 'system'),
  compile_args: '-DHWY_DISABLED_TARGETS=' + unused_targets,
)

# Neither has a usable pkg-config or CMake file on both stacks.
prefix = get_option('prefix_of_dependencies')
opencv_libraries = []
foreach name : ['opencv_imgcodecs', 'opencv_imgproc', 'opencv_core']
  opencv_libraries += cpp.find_library(name, dirs: prefix / 'lib')
endforeach
opencv = declare_dependency(dependencies: opencv_libraries, compile_args: ['-isystem', prefix / 'include/opencv4'])

torch_libraries = []
foreach name : ['torch_cpu', 'c10']
  torch_libraries += cpp.find_library(name, dirs: prefix / 'lib', required: get_option('torch'), disabler: true)
endforeach
torch_args = ['-isystem', prefix / 'include/torch/csrc/api/include']
if prefix != '/usr'
  torch_args += ['-isystem', prefix / 'include']
endif
# It registers the GPU's kernels when loaded, and no symbol of it is used.
cuda_args = []
if cpp.find_library('torch_cuda', dirs: prefix / 'lib', required: false).found()
  cuda_args = ['-L' + prefix / 'lib', '-Wl,--push-state,--no-as-needed,-ltorch_cuda,--pop-state']
endif
torch = declare_dependency(dependencies: torch_libraries, compile_args: torch_args, link_args: cuda_args)

has_networks = not is_disabler(torch)

# Installed files find the glue relative to themselves, so the prefix can move.
own_folder = get_option('libdir') / 'gst-spi'
dependency_folder = prefix == '/usr' ? '' : prefix / 'lib'
installed = {'install': true, 'install_rpath': dependency_folder}

subdir('data')
subdir('lib')
subdir('plugins')
subdir('tools')
foreach folder : ['launch', 'examples']
  install_subdir(folder, install_dir: get_option('datadir') / 'gst-spi', exclude_files: 'meson.build')
endforeach
install_subdir('docs', install_dir: get_option('datadir') / 'doc/gst-spi')
install_data('README.md', 'CHANGELOG.md', install_dir: get_option('datadir') / 'doc/gst-spi')

gstreamer_check = dependency('gstreamer-check-1.0', required: get_option('tests'), include_type: 'system')
if gstreamer_check.found()
  subdir('examples')
  subdir('bench')
  subdir('tests')
endif
