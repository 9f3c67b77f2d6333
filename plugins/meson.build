# Shared, because a GType in a static library would register once for each plugin.
glue_library = shared_library(
  'gstspi',
  'common/caps.cpp',
  'common/filter_adapter.cpp',
  'common/host.cpp',
  'common/inlet.cpp',
  'common/mapping.cpp',
  'common/outlet.cpp',
  'common/property.cpp',
  'common/registration.cpp',
  'common/sink_adapter.cpp',
  'common/source_adapter.cpp',
  dependencies: [spi, gstreamer],
  link_args: '-Wl,--exclude-libs,ALL',
  install_dir: own_folder,
  kwargs: installed,
)
glue = declare_dependency(link_with: glue_library, include_directories: '.', dependencies: [spi, gstreamer])

# Name: description, elements, and what else it links.
plugin_table = {
  'spisrc': ['Sensor frames from simulators, files and cameras', ['spisrc'], camera],
  'remap': ['Sensor frames into cubes', ['remap', 'polardemosaic', 'stokesfit'], []],
  'stokesdemod': ['Live Stokes reconstruction', ['stokesdemod'], []],
  'stokesviz': ['Pictures and numbers from Stokes cubes', ['stokesviz', 'stokesmap', 'stokesprobe', 'descatter'], []],
  'cubeio': ['Cubes in files', ['cubesrc', 'cubesink'], []],
}
if has_networks
  plugin_table += {'dipsp': ['Stokes reconstruction by an untrained network', ['dipsp'], dipsp]}
  plugin_table += {'tsmpn': ['Despeckling, and seeing through a scatterer', ['despeckle', 'tsmpn'], tsmpn]}
endif

plugins = []
foreach name, entry : plugin_table
  element_sources = []
  foreach element : entry[1]
    element_sources += name / element + '.cpp'
  endforeach
  plugins += shared_module(
    'gst' + name,
    'common/plugin.cpp',
    element_sources,
    cpp_args: ['-DSPI_PLUGIN_NAME=' + name, '-DSPI_PLUGIN_DESCRIPTION="@0@"'.format(entry[0])],
    dependencies: [glue, entry[2]],
    link_args: ['-Wl,--exclude-libs,ALL', '-Wl,--no-undefined'],
    install: true,
    install_dir: get_option('libdir') / 'gstreamer-1.0',
    install_rpath: '$ORIGIN/../gst-spi' + (dependency_folder == '' ? '' : ':' + dependency_folder),
  )
endforeach
