// The constants that are fitted.
#pragma once

#include <vector>

namespace calibration {

struct Fitted {
  const char* name;
  double* value;  // In the simulator's own table.
  // Where the fit leaves a constant that no row bears on, and so what a family that is left out
  // meets if it alone does.
  double guess;
  // Times grow with a "cost", and with the inverse of a "rate". A "whole" is a whole number.
  const char* kind = "cost";
};

std::vector<Fitted> fitted_constants(int arch);

/// Gives every chip this share of its L2.
void set_l2_share(int arch, double share);

}  // namespace calibration
