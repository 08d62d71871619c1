"""gadc as a subproject, from a git URL."""

import shutil

from consumer import ANSWER, Consumer
from workplace import ROOT

FETCH = """
include(FetchContent)
FetchContent_Declare(gadc GIT_REPOSITORY "{url}" GIT_TAG main)
FetchContent_MakeAvailable(gadc)
if(CMAKE_BUILD_TYPE OR CMAKE_C_FLAGS OR CMAKE_C_STANDARD)
  message(FATAL_ERROR "gadc changed its parent's settings")
endif()
"""


class Fetched(Consumer):
    def publish(self):
        """A repository of the working tree, but for what a subproject must not need."""
        repository = self.folder / "repository"
        left_out = shutil.ignore_patterns(".*", "build*", "test", "bench", "examples")
        for entry in ROOT.iterdir():
            if not left_out(ROOT, [entry.name]) and not (entry / "CMakeCache.txt").exists():
                repository.mkdir(exist_ok=True)
                (shutil.copytree if entry.is_dir() else shutil.copy)(entry, repository / entry.name)
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        self.call("git", "init", "--quiet", "--initial-branch=main", cwd=repository)
        self.call("git", "add", ".", cwd=repository)
        self.call(
            "git", *identity, "commit", "--quiet", "--no-gpg-sign", "-m", "All", cwd=repository
        )
        return repository.as_uri()

    def test_a_project_builds_with_it(self):
        self.edit("CMakeLists.txt", "find_package(gadc REQUIRED)", FETCH.format(url=self.publish()))
        self.call("cmake", "-S", self.source, "-B", self.build, "-G", "Ninja", env={"CFLAGS": ""})
        self.call("cmake", "--build", self.build, "--target", "fit")
        self.assertEqual(self.call(self.build / "fit").stdout, ANSWER)
        self.assertEqual(list(self.build.rglob("CTestTestfile.cmake")), [])
