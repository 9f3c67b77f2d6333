tool_sources = ['main.cpp', 'score.cpp']
tool_needs = [spi]
if not is_disabler(training)
  tool_sources += 'train.cpp'
  tool_needs += [training, declare_dependency(compile_args: '-DSPI_TRAINS')]
endif
executable('gst-spi', tool_sources, dependencies: tool_needs, install: true)
