cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

find_package(ampkit 0.1 REQUIRED)
set_source_files_properties(consumer.c PROPERTIES LANGUAGE CXX)
add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE ampkit::ampkit)
