"""However CMake gives a source its flags, gadc reads it with them."""

import shutil
import unittest

from scaled import SCALED, Scaled, scaled_if
from workplace import BUILD, CLANG

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(fit C)
find_package(gadc REQUIRED)
"""
GRADIENT = "add_executable(@ ../main.c f.c)\ngad_add_gradient(@ SOURCES f.c)\n"
EMBEDDED = GRADIENT.replace("SOURCES f.c", "SOURCES f.c EMBED")
ON_SOURCE = "set_source_files_properties(f.c PROPERTIES "
CONFIG = """\
#pragma once
#include <math.h>
#define SCALE 3
struct pair { double v[2]; };
#pragma gad constant
int pick(const struct pair *pair);
static inline double get(const struct pair *pair) { return fabs(pair->v[pick(pair)]); }
"""
WITH_TYPE = """\
#pragma gad gradient
double f(double x) { struct pair pair = {{x, x}}; return SCALE * get(&pair); }
int pick(const struct pair *pair) { return pair->v[0] > 0; }
"""
# Each is a folder whose program must have the slope 3: its CMake code, and its source.
WAYS = {
    "source": (GRADIENT + ON_SOURCE + "COMPILE_DEFINITIONS SCALE=3)", SCALED),
    "source_flags": (GRADIENT + ON_SOURCE + 'COMPILE_FLAGS "-D SCALE=3")', SCALED),
    "embedded": (EMBEDDED + ON_SOURCE + "COMPILE_OPTIONS -DSCALE=3)", SCALED),
    "sign": (GRADIENT + ON_SOURCE + "COMPILE_OPTIONS -funsigned-char)", scaled_if("'\\xff' > 0")),
    "precompiled": (GRADIENT + "target_precompile_headers(@ PRIVATE ../config.h)", WITH_TYPE),
    "shell": (
        GRADIENT + """target_compile_options(@ PRIVATE "SHELL:-include '${config}'")""",
        WITH_TYPE,
    ),
    "quoted": (
        GRADIENT + r'target_compile_definitions(@ PRIVATE "SCALE=(sizeof \"$ a\" - 1)")',
        SCALED,
    ),
    "interface": (
        GRADIENT + "add_library(kit INTERFACE)\ntarget_link_libraries(@ kit)\n"
        "target_compile_options(kit INTERFACE $<$<C_COMPILER_ID:GNU,Clang>:-Wp,-DSCALE=3>)",
        SCALED,
    ),
    "properties": (
        GRADIENT + "set_target_properties(@ PROPERTIES C_STANDARD 90 C_EXTENSIONS OFF\n"
        "UNITY_BUILD ON POSITION_INDEPENDENT_CODE ON)\n"
        "target_compile_options(@ PRIVATE -Werror -pedantic -Wfloat-equal)",
        scaled_if("!defined __STDC_VERSION__ && defined __STRICT_ANSI__ && defined __PIE__"),
    ),
    "library": (
        "add_executable(@ ../main.c)\ngad_add_gradient(@ SOURCES f.c)\nadd_library(model f.c)\n"
        "target_compile_definitions(model PRIVATE SCALE=3)\nadd_library(my::model ALIAS model)\n"
        "add_library(unlinked EXCLUDE_FROM_ALL f.c)\ntarget_link_libraries(@ my::model)",
        SCALED,
    ),
    "twice": (
        GRADIENT + "target_compile_definitions(@ PRIVATE SCALE=3)\n"
        "add_library(other EXCLUDE_FROM_ALL f.c)\n"
        "target_compile_definitions(other PRIVATE SCALE=2)",
        SCALED,
    ),
    "included": (
        "add_executable(@ ../main.c all.c)\ngad_add_gradient(@ SOURCES f.c)\n"
        'file(WRITE all.c "#include \\"f.c\\"")\nadd_definitions(-DSCALE=3)',
        SCALED,
    ),
}


class CMakeFlags(Scaled):
    def project(self, ways, *options):
        self.call("cmake", "--install", BUILD, "--prefix", "prefix")
        self.write("it's mine/config.h", CONFIG)
        self.write("it's mine/main.c", self.read("main.c"))
        lines = PROJECT + 'file(COPY config.h DESTINATION "${CMAKE_BINARY_DIR}")\n'
        lines += 'set(config "${CMAKE_BINARY_DIR}/config.h")\n'
        for name, (code, source) in ways.items():
            self.write(f"it's mine/{name}/CMakeLists.txt", code.replace("@", name) + "\n")
            self.write(f"it's mine/{name}/f.c", source)
            lines += f"add_subdirectory({name})\n"
        self.write("it's mine/CMakeLists.txt", lines)
        self.configure(f"-DCMAKE_PREFIX_PATH={self.folder}/prefix", *options)

    def configure(self, *options):
        self.call("cmake", "-S", "it's mine", "-B", "my build", *options)

    def make(self, *options):
        self.call("cmake", "--build", "my build", "--parallel", "2", *options)

    def follows_each_way(self, *options):
        self.project(WAYS, *options)
        self.make()
        for name in WAYS:
            with self.subTest(name):
                self.assert_slope([f"my build/{name}/{name}"], 3)

    def test_make_and_gcc(self):
        self.follows_each_way("-GUnix Makefiles", "-DCMAKE_C_COMPILER=gcc")

    def test_ninja_and_clang(self):
        self.follows_each_way("-GNinja", f"-DCMAKE_C_COMPILER={CLANG}")

    def test_each_configuration_and_a_change_of_flags(self):
        source = scaled_if("defined __OPTIMIZE__ && defined NDEBUG")
        ways = {
            "plain": (GRADIENT, source),
            "embedded": (
                EMBEDDED + ON_SOURCE + "COMPILE_DEFINITIONS SCALE=$<CONFIG:Debug>*4.0)",
                SCALED,
            ),
        }
        self.project(ways, "-GNinja Multi-Config")
        for configuration, slopes in (("Debug", (1, 4)), ("Release", (3, 0))):
            self.make("--config", configuration)
            for name, slope in zip(ways, slopes, strict=True):
                self.assert_slope([f"my build/{name}/{configuration}/{name}"], slope)
        self.configure("-DCMAKE_C_FLAGS_DEBUG=-O1 -D NDEBUG")
        self.make("--config", "Debug")
        self.assert_slope(["my build/plain/Debug/plain"], 3)

    @unittest.skipUnless(shutil.which("i686-linux-gnu-gcc"), "there is no cross compiler")
    def test_a_toolchain_file(self):
        toolchain = "set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_C_COMPILER i686-linux-gnu-gcc)\n"
        path = self.write("i686.cmake", toolchain + "set(CMAKE_EXE_LINKER_FLAGS_INIT -static)\n")
        self.project({"cross": (GRADIENT, scaled_if("__SIZEOF_LONG__ == 4"))}, "--toolchain", path)
        self.make()
        emulator = ["qemu-i386"] if shutil.which("qemu-i386") else []
        self.assert_slope([*emulator, "my build/cross/cross"], 3)
