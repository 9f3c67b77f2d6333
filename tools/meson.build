command_sources = ['main.cpp', 'calibrate.cpp', 'design.cpp', 'score.cpp']
commands = [executable('gst-spi', command_sources, dependencies: calibration, kwargs: installed)]
if has_networks
  commands += executable('gst-spi-train', 'train.cpp', dependencies: training, kwargs: installed)
endif
