# cmake -S . -B build -DCMAKE_PREFIX_PATH=<where fusedops is installed> && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(example LANGUAGES CXX)

find_package(fusedops REQUIRED)
add_executable(example main.cpp)
target_link_libraries(example PRIVATE fusedops::fusedops)
