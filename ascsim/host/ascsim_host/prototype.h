// An operator's prototype, which only CANN's graph compiler reads.
#pragma once

namespace ascsim::host {

struct Prototype {
  [[nodiscard]] constexpr Prototype dropped() const { return *this; }
};

}  // namespace ascsim::host

#define REG_OP(Type) \
  [[maybe_unused]] constexpr auto ascsim_prototype##Type = ::ascsim::host::Prototype()
#define OP_END_FACTORY_REG(Type) dropped();
#define INPUT(...) dropped()
#define OPTIONAL_INPUT(...) dropped()
#define DYNAMIC_INPUT(...) dropped()
#define OUTPUT(...) dropped()
#define DYNAMIC_OUTPUT(...) dropped()
#define ATTR(...) dropped()
#define REQUIRED_ATTR(...) dropped()
#define DATATYPE(...) dropped()
