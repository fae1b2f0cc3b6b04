// The program in which the Python package runs an operator's code, so that a crash or an endless
// loop there ends only this process. It answers one request, and has its files in its own folder.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "ascsim_host/definition.h"

namespace ascsim::runner {

using Json = nlohmann::ordered_json;

// The definitions in a library of host code.
Json describe(const Json& request);
// Runs shape inference and tiling.
Json plan(const Json& request);
// Runs the kernel.
Json launch(const Json& request);

// From now on, a crash or a SIGTERM leaves the stack of a running thread in the file `stack`.
void keep_last_words();

void* find_symbol(const std::string& library, const char* name);
host::Registries load_host_code(const std::string& library);

}  // namespace ascsim::runner
