# A project of its own, built against an installed fxsim.
cmake_minimum_required(VERSION 3.25)
project(platform LANGUAGES CXX)

find_package(fxsim 0.1 REQUIRED)

add_executable(platform platform.cpp)
target_link_libraries(platform PRIVATE fxsim::model)
