find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(lissom ${sources})
lissom_configure(lissom)
target_link_libraries(lissom PRIVATE lissom::codegen lissom::media lissom::micro lissom::tasks CLI11::CLI11
                      nlohmann_json::nlohmann_json)
target_link_options(lissom PRIVATE LINKER:--gc-sections LINKER:--as-needed)
target_compile_options(lissom PRIVATE $<$<CONFIG:Release>:-O1>)
# The only two files that include CLI11 and the JSON library, which are slow to optimise.
set_property(SOURCE arguments.cc json_string.cc PROPERTY COMPILE_OPTIONS -O0)
set_property(SOURCE arguments.cc PROPERTY COMPILE_DEFINITIONS LISSOM_VERSION="${PROJECT_VERSION}")

if(TARGET lissom::calculators)
  file(GLOB graph_sources CONFIGURE_DEPENDS graph/*.cc)
  target_sources(lissom PRIVATE ${graph_sources})
  target_link_libraries(lissom PRIVATE lissom::calculators)
  set_property(SOURCE main.cc PROPERTY COMPILE_DEFINITIONS LISSOM_WITH_GRAPH)
endif()

install(TARGETS lissom)
