tool = executable('gst-spi', 'main.cpp', 'score.cpp', dependencies: spi, install: true)
