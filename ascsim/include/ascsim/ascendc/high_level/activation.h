// The two high-level activations.
#pragma once

#include "ascsim/ascendc/repeat.h"

ASCSIM_BEGIN_API

template <typename T, bool isReuseSource = false>
void Sigmoid(const LocalTensor<T>& dstTensor, const LocalTensor<T>& srcTensor,
             const LocalTensor<uint8_t>& sharedTmpBuffer, uint32_t calCount, ASCSIM_SITE) {
  sim::activation(ASCSIM_CALL, sim::Op::sigmoid, sim::require<T, sim::floats>(), calCount,
                  sim::place(dstTensor), sim::place(srcTensor), &sim::place(sharedTmpBuffer));
}

template <typename T, bool isReuseSource = false>
void Sigmoid(const LocalTensor<T>& dstTensor, const LocalTensor<T>& srcTensor, uint32_t calCount,
             ASCSIM_SITE) {
  sim::activation(ASCSIM_CALL, sim::Op::sigmoid, sim::require<T, sim::floats>(), calCount,
                  sim::place(dstTensor), sim::place(srcTensor), nullptr);
}

template <typename T, bool isReuseSource = false>
void Sigmoid(const LocalTensor<T>& dstTensor, const LocalTensor<T>& srcTensor,
             const LocalTensor<uint8_t>& sharedTmpBuffer, ASCSIM_SITE) {
  Sigmoid(dstTensor, srcTensor, sharedTmpBuffer, srcTensor.GetSize(site), site);
}

template <typename T, bool isReuseSource = false>
void Sigmoid(const LocalTensor<T>& dstTensor, const LocalTensor<T>& srcTensor, ASCSIM_SITE) {
  Sigmoid(dstTensor, srcTensor, srcTensor.GetSize(site), site);
}

template <typename T, bool isReuseSource = false>
void Silu(const LocalTensor<T>& dstLocal, const LocalTensor<T>& srcLocal, uint32_t dataSize,
          ASCSIM_SITE) {
  sim::activation(ASCSIM_CALL, sim::Op::silu, sim::require<T, sim::floats>(), dataSize,
                  sim::place(dstLocal), sim::place(srcLocal), nullptr);
}

ASCSIM_END_API
