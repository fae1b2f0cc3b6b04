// Written by ascsim/calibration/calibrate.py.
constexpr std::array kinds{
    Kind{short_task, std::nullopt, 0.058, 0.286, 25},
    Kind{long_task, Bound::hbm, 0.042, 0.352, 36},
    Kind{long_task, Bound::scalar, 0.183, 0.347, 11},
    Kind{long_task, std::nullopt, 0.045, 0.553, 62},
};
constexpr std::array launches{
    Launch{short_task, 2201, Start::warm},
    Launch{short_task, 3510, Start::cold},
    Launch{long_task, 2201, Start::cold},
    Launch{long_task, 2201, Start::warm},
    Launch{long_task, 3510, Start::cold},
};
