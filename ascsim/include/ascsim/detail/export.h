#pragma once

#define ASCSIM_API __attribute__((visibility("default")))
