# Each library here is compiled as one file, since most of the time goes into templates that its sources share.
core_sources = {
  'base': ['base/memory.cpp', 'base/parallel.cpp', 'base/text.cpp'],
  'numeric': [
    'numeric/interpolation.cpp',
    'numeric/least_squares.cpp',
    'numeric/linear_algebra.cpp',
  ],
  'cube': ['cube/error_bars.cpp', 'cube/fields.cpp', 'cube/format.cpp', 'cube/frame.cpp', 'cube/region.cpp'],
  'optics': [
    'optics/colorimetry.cpp',
    'optics/dispersion.cpp',
    'optics/lines.cpp',
    'optics/material.cpp',
    'optics/measured_rows.cpp',
    'optics/modulator.cpp',
    'optics/mosaic_pattern.cpp',
    'optics/speckle.cpp',
    'optics/state.cpp',
    'optics/unseen.cpp',
  ],
  'io': [
    'io/cube_file.cpp',
    'io/envi_reader.cpp',
    'io/envi_writer.cpp',
    'io/error_file.cpp',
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
  ],
  'instrument': [
    'instrument/editing.cpp',
    'instrument/instrument.cpp',
    'instrument/tables.cpp',
    'instrument/writing.cpp',
  ],
  'sensor': ['sensor/capture.cpp', 'sensor/defects.cpp', 'sensor/dump.cpp', 'sensor/references.cpp'],
  'measure': ['measure/probe_report.cpp', 'measure/region_errors.cpp', 'measure/scores.cpp', 'measure/similarity.cpp'],
  'plates': ['plates/band_groups.cpp', 'plates/plate_fit.cpp'],
  'spectrometer': [
    'spectrometer/frame_remapper.cpp',
    'spectrometer/lenslet_camera.cpp',
    'spectrometer/slit_remapper.cpp',
    'spectrometer/spectrometer.cpp',
  ],
  'polarimeter': [
    'polarimeter/color_detection.cpp',
    'polarimeter/demosaic.cpp',
    'polarimeter/filter_design.cpp',
    'polarimeter/mosaic_camera.cpp',
    'polarimeter/pixel_model.cpp',
    'polarimeter/rotation_fit.cpp',
  ],
  'demod': [
    'demod/methods/codebook.cpp',
    'demod/methods/estimate.cpp',
    'demod/methods/fourier.cpp',
    'demod/methods/live.cpp',
    'demod/methods/local_map.cpp',
    'demod/methods/rivals.cpp',
    'demod/methods/twist.cpp',
    'demod/reconstructor.cpp',
  ],
  'noise': [
    'demod/noise/band_noise.cpp',
    'demod/noise/bins.cpp',
    'demod/noise/denoiser.cpp',
    'demod/noise/equalizer.cpp',
    'demod/noise/scene.cpp',
    'demod/noise/subspace.cpp',
  ],
  'prior': [
    'prior/band_model.cpp',
    'prior/matte_consensus.cpp',
    'prior/plate_evidence.cpp',
    'prior/resolution.cpp',
    'prior/scene_finish.cpp',
    'prior/scene_fit.cpp',
    'prior/scene_paints.cpp',
    'prior/self_calibration.cpp',
    'prior/spectral_bases.cpp',
    'prior/spectral_prior.cpp',
    'prior/spectrum_fit.cpp',
    'prior/white_polarization.cpp',
  ],
  'descatter': ['scatter/descatter/descatterer.cpp', 'scatter/descatter/veil.cpp'],
  'view': [
    'view/color.cpp',
    'view/figure.cpp',
    'view/label.cpp',
    'view/layout.cpp',
    'view/legend.cpp',
    'view/panel.cpp',
    'view/plot.cpp',
    'view/spectrum_view.cpp',
    'view/visualizer.cpp',
  ],
  'sim': [
    'sim/chart.cpp',
    'sim/flaws.cpp',
    'sim/ground_glass.cpp',
    'sim/lamp.cpp',
    'sim/paint.cpp',
    'sim/simulation.cpp',
    'sim/simulator.cpp',
    'sim/subject.cpp',
  ],
  'toml': ['base/toml_library.cpp'],
}
# Highway includes each of these once for every instruction set, so they are compiled apart.
kernel_sources = [
  'demod/methods/kernels.cpp',
  'demod/methods/nearest.cpp',
  'demod/noise/nonlocal_means.cpp',
  'measure/region_means.cpp',
  'numeric/matrix.cpp',
  'numeric/rows.cpp',
  'optics/quantity.cpp',
  'polarimeter/carrier_filter.cpp',
  'polarimeter/correction.cpp',
  'scatter/descatter/row_kernels.cpp',
  'sensor/counts.cpp',
  'sensor/packed_maps.cpp',
  'sensor/pixel_format.cpp',
  'sim/readout.cpp',
  'spectrometer/lenslet_remapper.cpp',
  'view/pixels.cpp',
]
calibration_sources = [
  'calibrate/calibration.cpp',
  'calibrate/design/assessment.cpp',
  'calibrate/design/optimizer.cpp',
  'calibrate/design/paint_trial.cpp',
  'calibrate/filter.cpp',
  'calibrate/lattice.cpp',
  'calibrate/lenslets.cpp',
  'calibrate/line_finder.cpp',
  'calibrate/low_rank_alignment.cpp',
  'calibrate/modulator.cpp',
  'calibrate/mosaic.cpp',
  'calibrate/registration.cpp',
]
camera_sources = ['sensor/camera/without_aravis.cpp']
if aravis.found()
  camera_sources = ['sensor/camera/discovery.cpp', 'sensor/camera/setup.cpp', 'sensor/camera/stream.cpp']
endif

# These need LibTorch.
dipsp_sources = [
  'dipsp/fit.cpp',
  'dipsp/network.cpp',
  'dipsp/solver.cpp',
  'dipsp/states.cpp',
  'dipsp/terraces.cpp',
  'dipsp/texture.cpp',
]
tsmpn_sources = [
  'nn/safetensors.cpp',
  'scatter/tsmpn/builtin_models.cpp',
  'scatter/tsmpn/model.cpp',
  'scatter/tsmpn/networks.cpp',
  'scatter/tsmpn/rig.cpp',
  'scatter/tsmpn/speckle.cpp',
  'scatter/tsmpn/stages.cpp',
]
training_sources = [
  'scatter/training/augmenter.cpp',
  'scatter/training/dataset.cpp',
  'scatter/training/rig_lesson.cpp',
  'scatter/training/rig_training.cpp',
  'scatter/training/speckle_training.cpp',
  'scatter/training/trainer.cpp',
]

configure_file(
  input: 'instrument/builtin.hpp.in',
  output: 'builtin_instruments.hpp',
  configuration: {'INSTRUMENTS': builtin_instruments},
)

# Static, so that each plugin links only the folders that it calls, and loads only the libraries that those need.
needs = [threads, glib, eigen, highway, lapack, opencv, pango, tiff, zlib]
hidden = {'gnu_symbol_visibility': 'inlineshidden'}
core = [static_library('kernels', kernel_sources, dependencies: needs, override_options: ['unity=off'], kwargs: hidden)]
foreach name, sources : core_sources
  core += static_library(name, sources, dependencies: needs, kwargs: hidden)
endforeach
spi = declare_dependency(link_with: core, include_directories: '.', dependencies: needs)

# The checksums are there only so that a new model rebuilds the file that embeds it.
models = meson.project_source_root() / 'data/models'
embedding = ['-DSPI_MODELS="@0@"'.format(models)]
foreach name : ['ground-glass', 'speckle']
  embedding += '-DSPI_MODEL_' + import('fs').hash(models / name + '.safetensors', 'md5')
endforeach

calibration = declare_dependency(
  link_with: static_library('calibration', calibration_sources, dependencies: needs, kwargs: hidden),
  dependencies: spi,
)
camera = declare_dependency(
  link_with: static_library('camera', camera_sources, dependencies: [needs, aravis], kwargs: hidden),
  dependencies: [spi, aravis],
)
nn = declare_dependency(
  link_with: static_library('nn', 'nn/layers.cpp', dependencies: [needs, torch], kwargs: hidden),
  dependencies: [spi, torch],
)
dipsp = declare_dependency(
  link_with: static_library('dipsp', dipsp_sources, dependencies: [needs, torch], kwargs: hidden),
  dependencies: nn,
)
tsmpn = declare_dependency(
  link_with: static_library('tsmpn', tsmpn_sources, cpp_args: embedding, dependencies: [needs, torch], kwargs: hidden),
  dependencies: nn,
)
training = declare_dependency(
  link_with: static_library('training', training_sources, dependencies: [needs, torch], kwargs: hidden),
  dependencies: tsmpn,
)
