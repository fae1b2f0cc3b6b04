// Stands in for the libraries that an operator's host code uses: its definition, its shape
// inference and its tiling. CANN's many header names all lead here.
#pragma once

#define ASCSIM_HOST

#include "ascsim_host/call_tiling.h"
#include "ascsim_host/definition.h"
#include "ascsim_host/logging.h"
#include "ascsim_host/secure.h"
#include "ascsim_host/template_keys.h"

// Host code counts on CANN's headers to bring these, and the names below.
#include <algorithm>
#include <cmath>
#include <functional>
#include <iostream>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

using std::map, std::string, std::vector;  // NOLINT(misc-unused-using-decls)
