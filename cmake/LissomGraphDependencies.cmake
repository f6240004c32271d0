# Protobuf, Abseil and the JSON library, for the calculator graph: the system's, or else pinned
# releases built from source, as for Android. FETCHCONTENT_SOURCE_DIR_<NAME> names a copy on disk.
include_guard(GLOBAL)
include(ExternalProject)
include(FetchContent)

# Sets <name>_SOURCE_DIR. SOURCE_SUBDIR names no CMakeLists.txt, so that nothing is added yet.
macro(lissom_fetch name repository tag)
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag}
                       GIT_SHALLOW ON GIT_SUBMODULES "" SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
endmacro()

# Only what the graph links is compiled. Each library's own install rules never run, but must exist
# for Lissom's exported targets to refer to.
function(lissom_add_fetched name)
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_CXX_STANDARD 20)
  string(APPEND CMAKE_CXX_FLAGS " -w -ffunction-sections -fdata-sections")
  string(APPEND CMAKE_CXX_FLAGS_RELEASE " -Os")
  add_subdirectory(${${name}_SOURCE_DIR} ${${name}_BINARY_DIR} EXCLUDE_FROM_ALL)
endfunction()

# protoc runs on the build machine, and must be of the same release as the library.
function(lissom_add_protoc version source)
  find_program(LISSOM_PROTOC protoc NO_CMAKE_FIND_ROOT_PATH)
  if(LISSOM_PROTOC)
    execute_process(COMMAND ${LISSOM_PROTOC} --version OUTPUT_VARIABLE found
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  add_executable(protobuf::protoc IMPORTED GLOBAL)
  set(protoc ${LISSOM_PROTOC})
  if(NOT found STREQUAL "libprotoc ${version}")
    set(folder ${PROJECT_BINARY_DIR}/host_protoc)
    set(protoc ${folder}/protoc)
    ExternalProject_Add(lissom_host_protoc SOURCE_DIR ${source} BINARY_DIR ${folder}
      CMAKE_ARGS -Dprotobuf_BUILD_TESTS=OFF -Dprotobuf_WITH_ZLIB=OFF -DCMAKE_CXX_FLAGS=-w
                 -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}
      BUILD_COMMAND ${CMAKE_COMMAND} --build . --target protoc
      BUILD_BYPRODUCTS ${protoc} INSTALL_COMMAND "")
    add_dependencies(protobuf::protoc lissom_host_protoc)
  endif()
  set_target_properties(protobuf::protoc PROPERTIES IMPORTED_LOCATION ${protoc})
endfunction()

if(NOT LISSOM_MOBILE)
  find_package(absl CONFIG QUIET)
  find_package(nlohmann_json 3 QUIET)
endif()
if(absl_FOUND)
  find_package(Protobuf REQUIRED)
endif()

# Later releases of protobuf are tied to the Abseil that they were built with, so both or neither.
if(absl_FOUND)
  # Sibling folders compile protos and link these libraries too.
  set_target_properties(protobuf::libprotobuf protobuf::protoc PROPERTIES IMPORTED_GLOBAL ON)
else()
  set(CMAKE_POLICY_DEFAULT_CMP0063 NEW)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(ABSL_ENABLE_INSTALL ON)
  set(ABSL_PROPAGATE_CXX_STD ON)
  set(ABSL_USE_SYSTEM_INCLUDES ON)
  lissom_fetch(absl abseil/abseil-cpp 20240722.1)
  lissom_add_fetched(absl)

  set(protobuf_BUILD_PROTOC_BINARIES OFF)
  set(protobuf_BUILD_TESTS OFF)
  set(protobuf_WITH_ZLIB OFF)
  lissom_fetch(protobuf protocolbuffers/protobuf v3.21.12)
  lissom_add_fetched(protobuf)
  set_property(TARGET libprotobuf PROPERTY INTERFACE_SYSTEM_INCLUDE_DIRECTORIES
               $<BUILD_INTERFACE:${protobuf_SOURCE_DIR}/src>)
  # On Android these link the system's `log`, which is also the name of one of Abseil's targets.
  foreach(target libprotobuf libprotobuf-lite)
    foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
      get_property(libraries TARGET ${target} PROPERTY ${property})
      list(TRANSFORM libraries REPLACE "^(log|[$]<LINK_ONLY:log>)$" -llog)
      set_property(TARGET ${target} PROPERTY ${property} ${libraries})
    endforeach()
  endforeach()
  lissom_add_protoc(3.21.12 ${protobuf_SOURCE_DIR})
endif()

if(nlohmann_json_FOUND)
  set_target_properties(nlohmann_json::nlohmann_json PROPERTIES IMPORTED_GLOBAL ON)
else()
  lissom_fetch(json nlohmann/json v3.11.3)
  add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED GLOBAL)
  target_include_directories(nlohmann_json::nlohmann_json INTERFACE ${json_SOURCE_DIR}/include)
endif()
