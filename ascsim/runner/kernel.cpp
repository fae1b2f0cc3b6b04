#include <link.h>

#include <fstream>
#include <span>

#include "ascsim/ascsim.h"
#include "runner.h"

namespace ascsim::runner {
namespace {

using Bytes = std::span<char>;

Bytes allocate(std::size_t bytes) { return {static_cast<char*>(detail::gm_alloc(bytes)), bytes}; }

// Without a file to read, it counts as never written.
Bytes load(const Json& tensor) {
  const Bytes memory = allocate(tensor.at("bytes"));
  if (tensor.contains("file") &&
      !std::ifstream(tensor["file"].get<std::string>()).read(memory.data(), std::ssize(memory))) {
    throw std::runtime_error("cannot read a tensor's file");
  }
  return memory;
}

void save(Bytes memory, const std::string& path) {
  if (!std::ofstream(path).write(memory.data(), std::ssize(memory)).flush()) {
    throw std::runtime_error("cannot write a tensor's file; the temporary folder may be full");
  }
}

// In the form that ListTensorDesc reads.
Bytes list_of(const Json& tensors, std::span<const Bytes> members) {
  std::vector<std::uint64_t> words{0};
  for (std::uint64_t i = 0; i < members.size(); ++i) {
    const auto extents = tensors[i].at("shape").get<std::vector<std::uint64_t>>();
    words.push_back((i == 0 ? members.size() : i) << 32 | extents.size());
    words.insert(words.end(), extents.begin(), extents.end());
    if (extents.empty()) words.push_back(~std::uint64_t{0});
  }
  words[0] = words.size() * sizeof(std::uint64_t);
  for (const Bytes member : members) {
    words.push_back(reinterpret_cast<std::uintptr_t>(member.data()));
  }
  const Bytes list = allocate(words.size() * sizeof(std::uint64_t));
  std::memcpy(list.data(), words.data(), list.size());
  return list;
}

Json json_of(const Finding& finding) {
  const bool is_global = finding.address.space == Address::Space::gm;
  return {{"kind", name_of(finding.kind)},
          {"severity", finding.severity == Severity::warning ? "warning" : "error"},
          {"file", finding.where.file},
          {"line", finding.where.line},
          {"problem", finding.problem},
          {"argument", is_global ? finding.address.argument : -1},
          {"text", to_string(finding)}};
}

// A kernel's constant tables are in global memory too.
std::vector<Buffer> segments_of(const std::string& library) {
  struct Search {
    std::string library;
    std::vector<Buffer> segments;
  } search{library, {}};
  const auto visit = [](dl_phdr_info* object, std::size_t /*size*/, void* state) {
    auto& [name, segments] = *static_cast<Search*>(state);
    for (const auto& header : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (object->dlpi_name != name || header.p_type != PT_LOAD) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      const auto* const start = reinterpret_cast<void*>(object->dlpi_addr + header.p_vaddr);
      segments.push_back({start, header.p_memsz});
    }
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.segments;
}

Options options_of(const Json& request) {
  Options options = Options::from_environment();
  options.buffers = segments_of(request.at("library"));
  options.auto_sync = request.at("auto_sync");
  if (const Json& start = request.at("start"); !start.is_null()) {
    options.start = find_start(start.get<std::string>());
  }
  if (const Json& mhz = request.at("clock_mhz"); !mhz.is_null()) options.clock_mhz = mhz.get<int>();
  options.tiling_key = request.at("key");
  options.name = request.at("name");
  options.profile_file = "profile";
  options.trace_file = request.at("traces") == true ? "trace" : "";
  options.suppressions_file = request.at("suppressions");
  // The file's size counts them.
  options.block_ended = [] { std::ofstream("progress", std::ios::app) << '.'; };
  return options;
}

}  // namespace

Json launch(const Json& request) {
  const auto kernel = reinterpret_cast<void (*)(std::uint8_t**)>(
      find_symbol(request.at("library"), "ascsim_operator"));
  std::vector<Bytes> tensors;
  std::vector<std::uint8_t*> addresses;
  for (const Json& argument : request.at("arguments")) {
    const std::size_t first = tensors.size();
    for (const Json& tensor : argument.at("tensors")) {
      tensors.push_back(tensor.contains("same_as") ? tensors.at(tensor["same_as"]) : load(tensor));
    }
    const std::span<const Bytes> own = std::span(tensors).subspan(first);
    char* address = own.empty() ? nullptr : own[0].data();
    if (argument.at("is_list") == true && !own.empty()) {
      address = list_of(argument["tensors"], own).data();
    }
    addresses.push_back(reinterpret_cast<std::uint8_t*>(address));
  }

  const Report report = detail::launch(request.at("chip"), options_of(request),
                                       {request.at("blocks"),
                                        [&] { kernel(addresses.data()); },
                                        {addresses.begin(), addresses.end()}});

  Json reply{
      {"findings", Json::array()}, {"unwritten", Json::array()}, {"suppressed", report.suppressed}};
  for (const Finding& finding : report.findings) reply["findings"].push_back(json_of(finding));
  for (std::size_t i = 0; i < request.at("saved"); ++i) {
    save(tensors[i], std::to_string(i) + ".after");
    reply["unwritten"].push_back(detail::gm_unwritten(tensors[i].data(), tensors[i].size()));
  }
  return reply;
}

}  // namespace ascsim::runner
