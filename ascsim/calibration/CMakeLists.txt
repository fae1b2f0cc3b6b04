add_executable(calibrate_2201 add.cpp bank.cpp copy.cpp main.cpp)
add_executable(calibrate_3510 add.cpp copy.cpp gelu.cpp main.cpp softmax.cpp)
foreach(arch 2201 3510)
  target_link_libraries(calibrate_${arch} PRIVATE ascsim-${arch})
  target_compile_options(calibrate_${arch} PRIVATE -O1) # Their time goes on the simulator.
endforeach()
