executable('gst-spi', 'main.cpp', 'calibrate.cpp', 'design.cpp', 'score.cpp', dependencies: spi, kwargs: installed)
if has_networks
  executable('gst-spi-train', 'train.cpp', dependencies: training, kwargs: installed)
endif
