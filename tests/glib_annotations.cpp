// Preloaded under ThreadSanitizer, which cannot see that GLib's locks order the threads.
#include <dlfcn.h>

extern "C" {

void __tsan_acquire(void* address);  // NOLINT(bugprone-reserved-identifier)
void __tsan_release(void* address);  // NOLINT(bugprone-reserved-identifier)

#define ORIGINAL(name) static const auto original = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

#define ANNOTATED(kind)                    \
  void kind##_lock(void* mutex) {          \
    ORIGINAL(kind##_lock);                 \
    original(mutex);                       \
    __tsan_acquire(mutex);                 \
  }                                        \
  int kind##_trylock(void* mutex) {        \
    ORIGINAL(kind##_trylock);              \
    const int taken = original(mutex);     \
    if (taken != 0) __tsan_acquire(mutex); \
    return taken;                          \
  }                                        \
  void kind##_unlock(void* mutex) {        \
    ORIGINAL(kind##_unlock);               \
    __tsan_release(mutex);                 \
    original(mutex);                       \
  }

ANNOTATED(g_mutex)
ANNOTATED(g_rec_mutex)

void g_cond_wait(void* condition, void* mutex) {
  ORIGINAL(g_cond_wait);
  __tsan_release(mutex);
  original(condition, mutex);
  __tsan_acquire(mutex);
}

int g_cond_wait_until(void* condition, void* mutex, long until) {
  ORIGINAL(g_cond_wait_until);
  __tsan_release(mutex);
  const int woken = original(condition, mutex, until);
  __tsan_acquire(mutex);
  return woken;
}

}  // extern "C"
