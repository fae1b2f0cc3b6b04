# cmake -S . -B build -DCMAKE_PREFIX_PATH=<where fusedops is installed> && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(aclnn_examples LANGUAGES CXX)

find_package(fusedops REQUIRED)
foreach(op silu_mul mul_no_nan layer_norm_fwd)
  add_executable(${op} ${op}.cpp)
  target_link_libraries(${op} PRIVATE fusedops::fusedops-acl)
endforeach()
