// Preloaded into gst-launch-1.0, it keeps our kernels to AVX2.
#include <hwy/targets.h>

#if defined(__x86_64__)
[[gnu::constructor]] static void keep_to_avx2() { hwy::DisableTargets(HWY_AVX2 - 1); }
#endif
