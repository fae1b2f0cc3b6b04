#pragma once

#include "prelude.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

/// Lets the scalar pipe read what the vector calls before `set` have written, while later ones run.
class VectorSignal {
 public:
  __aicore__ explicit VectorSignal(TPipe& pipe)
      : pipe_(pipe), event_(pipe.AllocEventID<HardEvent::V_S>()) {}

  __aicore__ void set() const { SetFlag<HardEvent::V_S>(event_); }
  __aicore__ void wait() const { WaitFlag<HardEvent::V_S>(event_); }
  __aicore__ void release() const { pipe_.ReleaseEventID<HardEvent::V_S>(event_); }

 private:
  TPipe& pipe_;
  TEventID event_;
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
