Kind{Length::short_task, std::nullopt, 1, 1, 0},
Kind{Length::long_task, std::nullopt, 1, 1, 0},
