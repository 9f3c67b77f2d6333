#include "common/early_error.hpp"

namespace spi::gst {

// An idle source comes after the bus's watch, so a program that stops on the first error gets no second.
EarlyError::EarlyError() : first_turn_(g_idle_source_new()) {
  using Held = std::shared_ptr<Shared>;
  const auto repeat = [](gpointer held) -> gboolean {
    auto& shared = **static_cast<Held*>(held);
    std::unique_lock lock(shared.mutex);
    const auto error = std::move(shared.error);
    lock.unlock();
    if (error) gst_element_post_message(GST_ELEMENT(GST_MESSAGE_SRC(error.get())), gst_message_copy(error.get()));
    return G_SOURCE_REMOVE;
  };
  g_source_set_callback(first_turn_, repeat, new Held(shared_), [](gpointer held) { delete static_cast<Held*>(held); });
  g_source_attach(first_turn_, nullptr);
}

EarlyError::~EarlyError() {
  g_source_destroy(first_turn_);
  g_source_unref(first_turn_);
}

void EarlyError::remember(GstMessage* error) {
  const std::scoped_lock lock(shared_->mutex);
  if (!shared_->error) shared_->error.reset(gst_message_ref(error));
}

}  // namespace spi::gst
