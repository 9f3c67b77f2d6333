#include "scatter/tsmpn/stages.hpp"

#include "nn/runtime.hpp"
#include "scatter/tsmpn/rig.hpp"
#include "scatter/tsmpn/speckle.hpp"

namespace spi {

class LoadedModel::Work {
 public:
  Work(Model loaded, Device device)
      : model(std::move(loaded)), device_(device_for(device)), layers_(model.weights, model.name) {
    if (model.weights.empty()) throw Error(Fault::reading, model.name, " holds no weights. Train anew.");
    layers_.move_to(device_);
    layers_.bind(layers_.flatten(), type_for(Precision::automatic, device_));
  }

  /// For as long as the result lives.
  [[nodiscard]] at::NoGradGuard begin(const Job& job) {
    start_torch_threads();
    layers_.job = job;
    return {};
  }

  at::Tensor despeckle_rig(const at::Tensor& stokes) {
    const auto small = scaled(stokes);
    auto cleaned = despeckled(layers_, model.card.mtrds, without_grain(small.narrow(1, 0, 3), model.grain));
    if (stokes.size(1) == 4) cleaned = made_physical(at::cat({cleaned, small.narrow(1, 3, 1)}, 1));
    return resized((cleaned * model.card.intensity).contiguous(), stokes.size(2), stokes.size(3));
  }

  /// `planes` are [plane][1][y][x], and none is negative but for noise.
  double despeckle_planes(at::Tensor& planes) {
    const double contrast = speckle_contrast(planes);
    // Faint speckle is left to the elements that follow, which know their own noise.
    const double strength = std::clamp((contrast - 0.06) / 0.04, 0.0, 1.0);
    if (strength == 0) return contrast;
    const auto usual = planes.nanmean({2, 3}, true).nan_to_num(0, 0, 0);
    planes = at::where(planes.isfinite(), planes, usual);
    const auto guide = planes.mean(0, true).to(device_);
    for (std::int64_t index = 0; index < planes.size(0); ++index) {
      if (planes.numel() > 4000000)
        layers_.job.advance(static_cast<double>(index) / static_cast<double>(planes.size(0)), "despeckling");
      const auto plane = planes.narrow(0, index, 1);
      const auto cleaned = despeckled_planes(layers_, model.card.mtrds, plane.to(device_), guide,
                                             at::full({1, 1, 1, 1}, contrast, guide.options()))
                               .clamp_min(0)
                               .cpu();
      plane.lerp_(cleaned * (plane.mean() / cleaned.mean()).nan_to_num(1, 1, 1).clamp(0.5, 2), strength);
    }
    return contrast;
  }

  /// Each component is the difference of two views, which speckle multiplies.
  double despeckle_stokes(at::Tensor& stokes) {
    const auto s0 = stokes.narrow(1, 0, 1);
    const auto rest = stokes.narrow(1, 1, stokes.size(1) - 1).nan_to_num(0, 0, 0);
    auto views = at::stack({s0 + rest, s0 - rest}).view({-1, 1, stokes.size(2), stokes.size(3)});
    const double contrast = despeckle_planes(views);
    const auto pair = views.view({2, stokes.size(0), -1, stokes.size(2), stokes.size(3)});
    stokes = made_physical(at::cat({pair.mean(0).mean(1, true), (pair[0] - pair[1]) / 2}, 1));
    return contrast;
  }

  double restore(const at::Tensor& stokes, Frame& picture) {
    const auto& card = model.card;
    const auto small = scaled(stokes.narrow(1, 0, 3)).mean(0, true);
    const auto image = resized(restored(layers_, card.mpdmp, small), picture.format.height, picture.format.width)[0][0]
                           .clamp(0, 1)
                           .cpu();
    const int bytes = layout_of(picture.format.pixels).sample_bytes;
    // The low bytes of 32-bit counts, since LibTorch has no unsigned 16-bit type.
    const auto counts = (image * (bytes == 1 ? 255 : 65535)).round().to(at::kInt).contiguous();
    at::from_blob(picture.row(0), {image.size(0), image.size(1), bytes}, {picture.strides[0], bytes, 1}, at::kByte)
        .copy_(at::from_blob(counts.data_ptr(), {image.size(0), image.size(1), 4}, at::kByte).narrow(2, 0, bytes));

    const auto traits = traits_of(small)[0].to(at::kCPU, at::kDouble);
    if (traits.numel() != std::ssize(card.usual_traits)) return NAN;
    return ((traits - at::tensor(card.usual_traits, at::kDouble)) / at::tensor(card.trait_spreads, at::kDouble))
        .square()
        .mean()
        .sqrt()
        .item<double>();
  }

  const Model model;

 private:
  at::Tensor scaled(const at::Tensor& stokes) const {
    return reduced(stokes.to(device_), model.card.reduction) / model.card.intensity;
  }

  at::Device device_;
  Layers layers_;
};

LoadedModel::LoadedModel(const std::string& location, const std::string& builtin, Device device) {
  start_torch_threads();
  work_ = std::make_unique<Work>(location.empty() ? Model::builtin(builtin) : Model::load(location), device);
}

LoadedModel::~LoadedModel() = default;

bool LoadedModel::knows_a_rig() const { return work_->model.card.kind == "rig"; }

const std::string& LoadedModel::name() const { return work_->model.name; }

double LoadedModel::despeckle(const Frame& input, CubeSpan output, const Job& job) {
  const auto untracked = work_->begin(job);
  const auto given = tensor_of(input.cube(), input.format.components);
  auto cleaned = knows_a_rig() ? work_->despeckle_rig(given) : given;
  const double contrast = knows_a_rig()                         ? NAN
                          : input.format.media == Media::stokes ? work_->despeckle_stokes(cleaned)
                                                                : work_->despeckle_planes(cleaned);
  // Adding 0 × the input leaves NaN wherever that is not finite.
  tensor_of(output, input.format.components).copy_(cleaned).add_(given * 0);
  return contrast;
}

double LoadedModel::restore(const Frame& stokes, Frame& picture, const Job& job) {
  const auto untracked = work_->begin(job);
  const auto given = tensor_of(stokes.cube(), stokes.format.components);
  return work_->restore(stokes.format.provenance.despeckled_by == name() ? given : work_->despeckle_rig(given),
                        picture);
}

}  // namespace spi
