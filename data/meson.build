# The built-in instruments are compiled in, so they are found under any prefix. The copies are for users to start from.
builtin_instruments = ''
foreach name : ['mini-orrisp', 'mini-orrisp-dual', 'imx250mzr', 'imx250myr']
  file = 'instruments' / name + '.toml'
  builtin_instruments += '{"@0@", R"toml(@1@)toml"},'.format(name, import('fs').read(file))
  install_data(file, install_dir: get_option('datadir') / 'gst-spi/instruments')
endforeach
