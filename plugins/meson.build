glue_sources = files(
  'common/attachments.cpp',
  'common/caps.cpp',
  'common/early_error.cpp',
  'common/filter_adapter.cpp',
  'common/host.cpp',
  'common/inlet.cpp',
  'common/mapping.cpp',
  'common/neighbors.cpp',
  'common/outlet.cpp',
  'common/pool.cpp',
  'common/property.cpp',
  'common/proportions.cpp',
  'common/registration.cpp',
  'common/sink_adapter.cpp',
  'common/source_adapter.cpp',
  'common/wrong_links.cpp',
)

# Name: description, elements, and what else it links.
plugin_table = {
  'spisrc': ['Sensor frames from simulators, files and cameras', ['spisrc'], camera],
  'remap': ['A spectrometer\'s frames into spectral cubes', ['remap'], []],
  'polarimeter': ['Mosaics and turning optics into Stokes frames', ['polardemosaic', 'stokesfit'], []],
  'stokesdemod': ['Live Stokes reconstruction', ['stokesdemod'], []],
  'stokestools': ['Maps, curves and clear views from Stokes cubes', ['stokesmap', 'stokesprobe', 'descatter'], []],
  'stokesviz': ['Pictures of cubes', ['stokesviz'], []],
  'cubeio': ['Cubes in files', ['cubesrc', 'cubesink'], []],
}
if has_networks
  plugin_table += {'dipsp': ['Stokes reconstruction by an untrained network', ['dipsp'], dipsp]}
  plugin_table += {'tsmpn': ['Despeckling, and seeing through a scatterer', ['despeckle', 'tsmpn'], tsmpn]}
endif

# Shared, because a GType in a static library would register once for each plugin.
glue_library = shared_library(
  'gstspi',
  glue_sources,
  dependencies: [spi, gstreamer],
  link_args: '-Wl,--exclude-libs,ALL',
  install_dir: own_folder,
  kwargs: installed,
)
glue = declare_dependency(link_with: glue_library, include_directories: '.', dependencies: [spi, gstreamer])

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
