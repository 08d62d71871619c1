"""A copy of examples/builds, outside the checkout and in a path with a space."""

import os
import shutil

from workplace import BUILD, ROOT, Workplace

ANSWER = "loss 3, gradient 2 6\n"
ANSWER_WITH_RIDGE_2 = "loss 9, gradient 2 12\n"


class Consumer(Workplace):
    def setUp(self):
        super().setUp()
        self.source = self.folder / "my project"
        self.build = self.folder / "my build"
        shutil.copytree(ROOT / "examples/builds", self.source)

    def install(self):
        """Returns the prefix, after moving it."""
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "moved prefix")

    def configure(self, *options):
        self.call("cmake", "-S", self.source, "-B", self.build, *options)

    def make(self, status=0):
        done = self.call("cmake", "--build", self.build, "--parallel", "2", status=status)
        return done.stdout + done.stderr

    def edit(self, name, old, new):
        """The file is dated after all that was built, however coarse the clock is."""
        path = self.source / name
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new))
        self.touch(path)

    def touch(self, path):
        others = [other for other in self.folder.rglob("*") if other.is_file() and other != path]
        newest = max(other.stat().st_mtime_ns for other in others)
        while path.stat().st_mtime_ns <= newest:
            os.utime(path)
