sources = files(
  'base/interpolation.cpp',
  'base/least_squares.cpp',
  'base/linear_algebra.cpp',
  'base/matrix.cpp',
  'base/memory.cpp',
  'base/parallel.cpp',
  'base/rows.cpp',
  'base/text.cpp',
  'calibrate/calibration.cpp',
  'calibrate/filter.cpp',
  'calibrate/lattice.cpp',
  'calibrate/lenslets.cpp',
  'calibrate/line_finder.cpp',
  'calibrate/low_rank_alignment.cpp',
  'calibrate/modulator.cpp',
  'calibrate/mosaic.cpp',
  'calibrate/plate_fit.cpp',
  'calibrate/registration.cpp',
  'cube/format.cpp',
  'cube/frame.cpp',
  'cube/region.cpp',
  'demod/band_groups.cpp',
  'demod/denoiser.cpp',
  'demod/equalizer.cpp',
  'demod/expand.cpp',
  'demod/fourier.cpp',
  'demod/nonlocal_means.cpp',
  'demod/plate_search.cpp',
  'demod/product_form.cpp',
  'demod/reconstructor.cpp',
  'demod/resolution.cpp',
  'demod/scene.cpp',
  'demod/self_calibration.cpp',
  'demod/spectral_bases.cpp',
  'demod/spectral_model.cpp',
  'demod/spectral_prior.cpp',
  'demod/steady_state.cpp',
  'demod/subspace.cpp',
  'demod/twist.cpp',
  'demod/white_polarization.cpp',
  'descatter/descatterer.cpp',
  'descatter/row_kernels.cpp',
  'descatter/veil.cpp',
  'design/assessment.cpp',
  'design/optimizer.cpp',
  'instrument/editing.cpp',
  'instrument/instrument.cpp',
  'instrument/tables.cpp',
  'io/cube_file.cpp',
  'io/envi_reader.cpp',
  'io/envi_writer.cpp',
  'io/files.cpp',
  'io/image_file.cpp',
  'io/metadata.cpp',
  'io/npy.cpp',
  'io/playlist.cpp',
  'io/samples.cpp',
  'io/sequence.cpp',
  'io/stored_frame.cpp',
  'io/table.cpp',
  'io/tiff.cpp',
  'io/wavelengths.cpp',
  'lenslet/camera.cpp',
  'lenslet/remapper.cpp',
  'mosaic/carrier_filter.cpp',
  'mosaic/color_detection.cpp',
  'mosaic/correction.cpp',
  'mosaic/demosaic.cpp',
  'mosaic/filter_design.cpp',
  'mosaic/mosaic_camera.cpp',
  'mosaic/pattern.cpp',
  'mosaic/pixel_model.cpp',
  'mosaic/rotation_fit.cpp',
  'optics/dispersion.cpp',
  'optics/lines.cpp',
  'optics/material.cpp',
  'optics/measured_rows.cpp',
  'optics/modulator.cpp',
  'optics/state.cpp',
  'optics/unseen.cpp',
  'probe/region_means.cpp',
  'probe/report.cpp',
  'reference/capture.cpp',
  'reference/defects.cpp',
  'reference/packed_maps.cpp',
  'reference/references.cpp',
  'score/scores.cpp',
  'score/similarity.cpp',
  'sensor/counts.cpp',
  'sensor/dump.cpp',
  'sensor/pixel_format.cpp',
  'sim/chart.cpp',
  'sim/flaws.cpp',
  'sim/ground_glass.cpp',
  'sim/readout.cpp',
  'sim/simulation.cpp',
  'sim/simulator.cpp',
  'sim/speckle.cpp',
  'sim/subject.cpp',
  'spectrometer/frame_remapper.cpp',
  'spectrometer/slit_remapper.cpp',
  'spectrometer/spectrometer.cpp',
  'view/color.cpp',
  'view/figure.cpp',
  'view/label.cpp',
  'view/layout.cpp',
  'view/legend.cpp',
  'view/panel.cpp',
  'view/pixels.cpp',
  'view/plot.cpp',
  'view/quantity.cpp',
  'view/spectrum_view.cpp',
  'view/visualizer.cpp',
)
sources += configure_file(
  input: 'instrument/builtin.hpp.in',
  output: 'builtin_instruments.hpp',
  configuration: {'INSTRUMENTS': builtin_instruments},
)

# Static, so that each plugin links only the code that it calls, and loads only the libraries that this code needs.
needs = [threads, glib, eigen, highway, opencv, pango, tiff, zlib]
spi = declare_dependency(
  link_with: static_library('spi', sources, dependencies: needs, gnu_symbol_visibility: 'inlineshidden'),
  include_directories: '.',
  dependencies: needs,
)

camera_sources = ['camera/without_aravis.cpp']
if aravis.found()
  camera_sources = ['camera/discovery.cpp', 'camera/setup.cpp', 'camera/stream.cpp']
endif
camera = declare_dependency(
  link_with: static_library('spi-camera', camera_sources, dependencies: [spi, aravis]),
  dependencies: [spi, aravis],
)

network_needs = [spi, torch]
dipsp = declare_dependency(
  link_with: static_library(
    'spi-dipsp',
    files('dipsp/fit.cpp', 'dipsp/network.cpp', 'dipsp/objective.cpp', 'dipsp/samples.cpp', 'dipsp/solver.cpp'),
    dependencies: network_needs,
    gnu_symbol_visibility: 'inlineshidden',
  ),
  dependencies: network_needs,
)

# The checksums are there only so that a new model rebuilds the file that embeds it.
models = meson.project_source_root() / 'data/models'
embedding = ['-DSPI_MODELS="@0@"'.format(models)]
foreach name : ['ground-glass', 'speckle']
  embedding += '-DSPI_MODEL_' + import('fs').hash(models / name + '.safetensors', 'md5')
endforeach
tsmpn = declare_dependency(
  link_with: static_library(
    'spi-tsmpn',
    files('nn/layers.cpp', 'nn/safetensors.cpp', 'tsmpn/networks.cpp', 'tsmpn/rig.cpp', 'tsmpn/speckle.cpp'),
    'tsmpn/stages.cpp',
    link_whole: static_library('spi-models', 'tsmpn/model.cpp', cpp_args: embedding, dependencies: network_needs),
    dependencies: network_needs,
  ),
  dependencies: network_needs,
)

training = declare_dependency(
  link_with: static_library(
    'spi-training',
    files('train/augmenter.cpp', 'train/dataset.cpp', 'train/rig_lesson.cpp', 'train/rig_training.cpp'),
    files('train/speckle_training.cpp', 'train/trainer.cpp'),
    dependencies: tsmpn,
  ),
  dependencies: tsmpn,
)
