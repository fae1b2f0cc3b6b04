// CANN's conventions for launching a kernel on the CPU.
#pragma once

#include "ascsim/detail/launch.h"
#include "kernel_operator.h"

// Vector cores are all there is, so the modes of a cube kernel are left out.
enum class KernelMode : uint8_t { AIV_MODE = 2 };

ASCSIM_BEGIN_API

// Aligned to 512 bytes as on the chip. It counts as never written, and holds NaNs.
inline void* GmAlloc(size_t size) { return sim::gm_alloc(size); }
inline void GmFree(void* ptr) { sim::gm_free(ptr); }
inline void SetKernelMode(KernelMode /*mode*/) {}

ASCSIM_END_API

#define ICPU_SET_TILING_KEY(key) ::ascsim::detail::set_tiling_key(key)

// ICPU_RUN_KF(kernel, blocks, args...). A finding is printed, and ends the program.
#define ICPU_RUN_KF(kernel, ...) \
  ::ascsim::detail::run_kernel(__NPU_ARCH__, #kernel, (kernel), __VA_ARGS__)
