include(LissomGraphDependencies)
include(LissomProtos)

lissom_layer(graph USES lissom::base absl::status absl::statusor absl::strings
             protobuf::libprotobuf Threads::Threads)
target_include_directories(lissom_graph SYSTEM PRIVATE
  $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)
lissom_add_protos(lissom_graph ROOT proto INSTALL_DIR ${CMAKE_INSTALL_INCLUDEDIR}/lissom/proto)
lissom_keep_registrations(lissom_graph)
