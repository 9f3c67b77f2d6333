tool_sources = ['main.cpp', 'calibrate.cpp', 'design.cpp', 'score.cpp']
tool_needs = [spi]
if has_networks
  tool_sources += 'train.cpp'
  tool_needs += [training, declare_dependency(compile_args: '-DSPI_TRAINS')]
endif
executable('gst-spi', tool_sources, dependencies: tool_needs, install: true)
