cmake_minimum_required(VERSION 3.25)
project(axpy LANGUAGES CXX)

find_package(fusedops REQUIRED)
add_executable(axpy axpy.cpp)
target_link_libraries(axpy PRIVATE fusedops::ascsim-3510) # or fusedops::ascsim-2201
