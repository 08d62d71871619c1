cmake_minimum_required(VERSION 3.21)
project(fit C CXX)

find_package(gadc REQUIRED)

add_executable(fit main.c objective.c)
gad_add_gradient(fit SOURCES objective.c FUNCTION loss WRT w)

add_executable(fit_cpp main.cpp objective.c)
gad_add_gradient(fit_cpp SOURCES objective.c FUNCTION loss WRT w)
