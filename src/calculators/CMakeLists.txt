lissom_layer(calculators USES lissom::graph lissom::host lissom::vision_gl
             PRIVATE_USES lissom::tasks)
target_include_directories(lissom_calculators SYSTEM PRIVATE
  $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)
lissom_add_protos(lissom_calculators ROOT proto
                  INSTALL_DIR ${CMAKE_INSTALL_INCLUDEDIR}/lissom/proto)
lissom_keep_registrations(lissom_calculators)
