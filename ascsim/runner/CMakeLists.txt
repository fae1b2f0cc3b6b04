# What the Python package brings: the library, the headers, and the program that runs operators.
add_library(ascsim_packaged SHARED)
target_link_libraries(ascsim_packaged PRIVATE ascsim_objects)
target_link_options(ascsim_packaged PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(ascsim_packaged PROPERTIES OUTPUT_NAME ascsim)

add_executable(ascsim_runner describe.cpp kernel.cpp last_words.cpp main.cpp plan.cpp)
target_link_libraries(ascsim_runner PRIVATE ascsim_packaged ascsim_host nlohmann_json::nlohmann_json
                                            ${CMAKE_DL_LIBS})
# It only passes data along, and is slow to optimise.
target_compile_options(ascsim_runner PRIVATE -O0)
set_target_properties(ascsim_runner PROPERTIES OUTPUT_NAME runner INSTALL_RPATH $ORIGIN)

set(package COMPONENT ascsim_python EXCLUDE_FROM_ALL)
install(TARGETS ascsim_packaged ascsim_runner DESTINATION ascsim/lib ${package})
install(DIRECTORY ../include/ ${ASCSIM_OTHER_HEADERS}/ DESTINATION ascsim/include ${package})
install(DIRECTORY ../host/ ${ASCSIM_OTHER_HOST_HEADERS}/ DESTINATION ascsim/host ${package})
