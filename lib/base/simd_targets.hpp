#pragma once

// Highway compiles each kernel for every target that it knows, unless told otherwise. These three cover the machines
// in use: AVX-512, AVX2 and SSSE3.
#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS ((HWY_AVX3 - 1) | HWY_SSE4)
#else
// Scalable vectors cannot be held in the arrays that our register tiles are.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif
