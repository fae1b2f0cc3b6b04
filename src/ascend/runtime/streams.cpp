// A stream does its work at once, so all that it holds is a capture in progress.

#include <mutex>
#include <vector>

#include "acl/acl_rt.h"
#include "ascend/runtime/handles.h"
#include "ascend/runtime/runtime.h"

namespace fusedops::acl {
namespace {

using Graph = std::vector<std::function<void()>>;

struct Stream {
  std::mutex mutex;  // Keeps the work of several threads in one order.
  std::shared_ptr<Graph> capture;
};

Handles<Stream>& streams() {
  return lasting<Handles<Stream>>("stream", ACL_ERROR_RT_PARAM_INVALID);
}
Handles<Graph>& graphs() { return lasting<Handles<Graph>>("graph", ACL_ERROR_RT_PARAM_INVALID); }

template <class Body>
void with_stream(aclrtStream handle, Body body) {
  const std::shared_ptr<Stream> stream = streams().get(handle);
  const std::scoped_lock lock(stream->mutex);
  body(*stream);
}

void require_idle(const Stream& stream) {
  if (stream.capture) throw Error(ACL_ERROR_RT_STREAM_CAPTURED, "the stream is capturing");
}

}  // namespace

void submit(aclrtStream stream, const std::function<void()>& work) {
  if (stream == nullptr) return work();
  with_stream(stream, [&](Stream& s) { s.capture ? s.capture->push_back(work) : work(); });
}

}  // namespace fusedops::acl

using namespace fusedops::acl;

aclError aclrtCreateStream(aclrtStream* stream) {
  return c_call(__func__, [&] {
    aclrtStream& result = *not_null(stream, "stream");
    require_device();
    result = streams().add(std::make_shared<Stream>());
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return c_call(__func__, [&] {
    if (stream != nullptr) with_stream(stream, require_idle);
  });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return c_call(__func__, [&] { streams().remove(not_null(stream, "stream")); });
}

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode /*mode*/) {
  return c_call(__func__, [&] {
    with_stream(not_null(stream, "stream"), [](Stream& s) {
      require_idle(s);
      s.capture = std::make_shared<Graph>();
    });
  });
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI) {
  return c_call(__func__, [&] {
    aclmdlRI& result = *not_null(modelRI, "modelRI");
    with_stream(not_null(stream, "stream"), [&](Stream& s) {
      if (!s.capture) throw Error(ACL_ERROR_RT_STREAM_NOT_CAPTURED, "the stream is not capturing");
      result = graphs().add(std::move(s.capture));
    });
  });
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream) {
  return c_call(__func__, [&] {
    submit(stream, [graph = graphs().get(modelRI)] {
      for (const auto& work : *graph) work();
    });
  });
}

aclError aclmdlRIDestroy(aclmdlRI modelRI) {
  return c_call(__func__, [&] { graphs().remove(modelRI); });
}
