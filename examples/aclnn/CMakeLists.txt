# cmake -S . -B build -DCMAKE_PREFIX_PATH=<where fusedops is installed> && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(aclnn_examples LANGUAGES CXX)

find_package(fusedops REQUIRED)
file(GLOB examples *.cpp)
foreach(file ${examples})
  get_filename_component(op ${file} NAME_WE)
  add_executable(${op} ${file})
  target_link_libraries(${op} PRIVATE fusedops::fusedops-acl)
endforeach()
