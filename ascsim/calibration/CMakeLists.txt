set(common add.cpp copy.cpp fitted.cpp main.cpp nd2nz.cpp)
add_executable(calibrate_2201 ${common} bank.cpp repeated.cpp)
add_executable(calibrate_3510 ${common} gelu.cpp rms_quant.cpp softmax.cpp softmax_story.cpp)
foreach(arch 2201 3510)
  # They reach into the simulator to try other constants.
  target_link_libraries(calibrate_${arch} PRIVATE ascsim_objects)
  target_compile_definitions(calibrate_${arch} PRIVATE __NPU_ARCH__=${arch})
  target_compile_options(calibrate_${arch} PRIVATE -O1) # Their time goes on the simulator.
endforeach()
