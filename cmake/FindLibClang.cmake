# Finds libclang 17 or newer, and defines LibClang::LibClang. Set LibClang_ROOT to choose one.
include(CheckSymbolExists)
include(CMakePushCheckState)
include(FindPackageHandleStandardArgs)

set(libclang_prefixes "")
foreach(major RANGE 17 30)
  list(PREPEND libclang_prefixes /usr/lib/llvm-${major} /usr/lib/llvm/${major} /usr/lib64/llvm${major})
endforeach()
list(APPEND libclang_prefixes /opt/homebrew/opt/llvm /usr/local/opt/llvm)

find_path(LibClang_INCLUDE_DIR clang-c/Index.h HINTS ${libclang_prefixes} PATH_SUFFIXES include)
find_library(LibClang_LIBRARY clang HINTS "${LibClang_INCLUDE_DIR}/.." PATH_SUFFIXES lib lib64)
mark_as_advanced(LibClang_INCLUDE_DIR LibClang_LIBRARY)

if(LibClang_INCLUDE_DIR AND LibClang_LIBRARY)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_INCLUDES "${LibClang_INCLUDE_DIR}")
  set(CMAKE_REQUIRED_LIBRARIES "${LibClang_LIBRARY}")
  check_symbol_exists(clang_getCursorBinaryOperatorKind clang-c/Index.h LibClang_IS_17_OR_NEWER)
  cmake_pop_check_state()
  if(NOT LibClang_IS_17_OR_NEWER)
    # Look again next time, when a newer one may have been installed.
    unset(LibClang_INCLUDE_DIR CACHE)
    unset(LibClang_LIBRARY CACHE)
    unset(LibClang_IS_17_OR_NEWER CACHE)
  endif()
endif()

find_package_handle_standard_args(
  LibClang
  REQUIRED_VARS LibClang_LIBRARY LibClang_INCLUDE_DIR
  REASON_FAILURE_MESSAGE
    "gadc needs libclang 17 or newer. Install libclang-19-dev (Debian), libclang-18-dev (Ubuntu 24.04), clang-devel (Fedora) or llvm (Homebrew), or set LibClang_ROOT.")

if(LibClang_FOUND AND NOT TARGET LibClang::LibClang)
  add_library(LibClang::LibClang UNKNOWN IMPORTED GLOBAL)
  set_target_properties(LibClang::LibClang PROPERTIES
    IMPORTED_LOCATION "${LibClang_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${LibClang_INCLUDE_DIR}")
endif()
