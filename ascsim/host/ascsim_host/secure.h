// The C functions with a bound that CANN's host code uses.
#pragma once

#include <cerrno>
#include <cstdio>
#include <cstring>

using errno_t = int;
inline constexpr errno_t EOK = 0;

inline errno_t memset_s(void* to, std::size_t room, int byte, std::size_t count) {
  if (to == nullptr || count > room) return ERANGE;
  return std::memset(to, byte, count), EOK;
}

inline errno_t memcpy_s(void* to, std::size_t room, const void* from, std::size_t count) {
  if (to == nullptr || from == nullptr || count > room) return ERANGE;
  return std::memcpy(to, from, count), EOK;
}

inline errno_t strcpy_s(char* to, std::size_t room, const char* from) {
  return memcpy_s(to, room, from, std::strlen(from) + 1);
}

inline errno_t strcat_s(char* to, std::size_t room, const char* from) {
  const std::size_t used = strnlen(to, room);
  return strcpy_s(to + used, room - used, from);
}

template <typename... Args>
int sprintf_s(char* to, std::size_t room, const char* format, Args... values) {
  const int length = std::snprintf(to, room, format, values...);
  const std::size_t needed = length;
  return needed < room ? length : -1;
}

template <typename... Args>
int snprintf_s(char* to, std::size_t room, std::size_t most, const char* format, Args... values) {
  return sprintf_s(to, most < room ? most + 1 : room, format, values...);
}
