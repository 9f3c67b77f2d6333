#include <atomic>
#include <chrono>

#include "sensor/camera/aravis.hpp"
#include "sensor/camera/frame_counter.hpp"

namespace spi {
namespace {

constexpr int buffers = 8;  // that the camera can fill while the pipeline is busy

class CameraStream : public FrameSource {
 public:
  CameraStream(Camera camera, CameraSetup setup, CameraHooks hooks)
      : camera_(std::move(camera)),
        setup_(std::move(setup)),
        hooks_(std::move(hooks)),
        counter_(setup_.format.rate.time_of(1)) {
    validate(setup_.format, "The camera's frame");
    if (g_signal_lookup("control-lost", ARV_TYPE_DEVICE) != 0) {
      g_signal_connect_swapped(device(), "control-lost", G_CALLBACK(+[](std::atomic_bool* lost) { *lost = true; }),
                               &lost_);
    }
  }
  CameraStream(const CameraStream&) = delete;
  CameraStream& operator=(const CameraStream&) = delete;

  ~CameraStream() override {
    if (stream_ && !lost_) arv_camera_stop_acquisition(camera_.get(), nullptr);
    g_signal_handlers_disconnect_by_data(device(), &lost_);
  }

  Timeline timeline() const override { return {.live = true, .buffered_frames = buffers}; }

  std::optional<PendingFrame> next(const Job& job) override {
    if (!stream_) start();
    const auto buffer = wait_for_frame(job);
    const auto own_time = arv_buffer_get_timestamp(buffer.get());
    const auto time =
        static_cast<std::int64_t>(own_time != 0 ? own_time : arv_buffer_get_system_timestamp(buffer.get()));
    guint64 overruns = 0;
    arv_stream_get_statistics(stream_.get(), nullptr, nullptr, &overruns);
    const auto dropped = counter_.losses().dropped;
    Stamp stamp{counter_.number_of(arv_buffer_get_frame_id(buffer.get()), time, overruns)};
    if (counter_.losses().dropped > dropped) hooks_.on_loss(counter_.losses());

    // The camera's clock, shifted to the pipeline's at the first frame and whenever it is reset.
    if (!last_time_ || time < *last_time_) clock_offset_ = hooks_.clock().value_or(0) - time;
    last_time_ = time;
    stamp.time = time + clock_offset_;
    if (setup_.format.rate.frames > 0) stamp.duration = setup_.format.rate.time_of(1);
    // Copied out, so that a frame stays intact however long it is held, and the camera gets its buffer back at once.
    return PendingFrame{setup_.format,
                        [this, buffer](Frame& frame) {
                          setup_.pixel_format.unpack(bytes_of(buffer.get()), padding_of(buffer.get()), frame);
                        },
                        stamp};
  }

 private:
  ArvDevice* device() const { return arv_camera_get_device(camera_.get()); }

  static std::string_view bytes_of(ArvBuffer* buffer) {
    std::size_t size = 0;
    const void* data = arv_buffer_get_image_data(buffer, &size);
    return {static_cast<const char*>(data), size};
  }

  static int padding_of(ArvBuffer* buffer) {
    int padding = 0;
    int rows = 0;
    arv_buffer_get_image_padding(buffer, &padding, &rows);
    return padding;
  }

  void start() {
    stream_.reset(arv_camera_create_stream(camera_.get(), nullptr, nullptr, OrThrow("opening its stream")));
    const auto payload = arv_camera_get_payload(camera_.get(), OrThrow("reading its payload size"));
    for (int count = 0; count < buffers; ++count)
      arv_stream_push_buffer(stream_.get(), arv_buffer_new_allocate(payload));
    arv_camera_start_acquisition(camera_.get(), OrThrow("starting"));
  }

  bool is_whole(ArvBuffer* buffer) const {
    if (arv_buffer_get_status(buffer) != ARV_BUFFER_STATUS_SUCCESS) return false;
    const std::int64_t width = setup_.format.width;
    const std::int64_t height = setup_.format.height;
    const int padding = padding_of(buffer);
    const auto needed = padding > 0 ? height * (setup_.pixel_format.bytes_for(width) + padding)
                                    : setup_.pixel_format.bytes_for(width * height);
    return arv_buffer_get_image_width(buffer) == width && arv_buffer_get_image_height(buffer) == height &&
           std::ssize(bytes_of(buffer)) >= needed;
  }

  /// A triggered camera may be silent for as long as it likes, if it still answers.
  std::shared_ptr<ArvBuffer> wait_for_frame(const Job& job) {
    constexpr int polls_a_second = 20;
    for (int silent = 1;; ++silent) {
      job.check();
      if (ArvBuffer* arrived = arv_stream_timeout_pop_buffer(stream_.get(), 1000000 / polls_a_second)) {
        std::shared_ptr<ArvBuffer> buffer(
            arrived, [stream = stream_.get()](ArvBuffer* used) { arv_stream_push_buffer(stream, used); });
        if (is_whole(arrived)) return buffer;
        counter_.count_incomplete();
        hooks_.on_loss(counter_.losses());
      }
      guint32 version = 0;
      if (silent % polls_a_second == 0 && !arv_device_read_register(device(), 0, &version, nullptr)) lost_ = true;
      if (lost_)
        throw Error(Fault::reading,
                    "The camera no longer answers: it was unplugged, lost power, or another program took it. Check it, "
                    "and start again.");
      if (silent == 10 * polls_a_second && !setup_.triggered)
        hooks_.on_warning(
            "The camera answers but sends no whole frames. Check its trigger and exposure and, for GigE, the "
            "firewall.");
    }
  }

  std::atomic_bool lost_ = false;  // set from Aravis's heartbeat thread
  Camera camera_;
  std::unique_ptr<ArvStream, UnrefObject> stream_;
  CameraSetup setup_;
  CameraHooks hooks_;
  FrameCounter counter_;
  std::optional<std::int64_t> last_time_;
  std::int64_t clock_offset_ = 0;
};

}  // namespace

std::unique_ptr<FrameSource> stream_from(Camera camera, CameraSetup setup, CameraHooks hooks) {
  return std::make_unique<CameraStream>(std::move(camera), std::move(setup), std::move(hooks));
}

}  // namespace spi
