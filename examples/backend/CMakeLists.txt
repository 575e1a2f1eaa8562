# A project of its own, for an installed ampkit:
#
#     cmake -S examples/backend -B build/toy -DCMAKE_PREFIX_PATH=<prefix> && cmake --build build/toy
cmake_minimum_required(VERSION 3.21)
project(toy_backend C)

if(NOT TARGET ampkit::ampkit)
  find_package(ampkit 0.1 REQUIRED)
endif()

add_library(toy MODULE toy.c memory.c pointwise.c primitives.c)
target_link_libraries(toy PRIVATE ampkit::ampkit m)
set_target_properties(toy PROPERTIES PREFIX "" C_STANDARD 11 C_VISIBILITY_PRESET hidden)
