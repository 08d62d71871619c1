"""What guards the source tree itself."""

import sys

from workplace import ROOT, Workplace


class SourceTree(Workplace):
    def test_a_missing_libclang_names_its_package(self):
        elsewhere = [
            f"-DLibClang_INCLUDE_DIR={self.folder}",
            f"-DLibClang_LIBRARY={self.folder}/no",
        ]
        done = self.call("cmake", "-S", ROOT, "-B", "build", *elsewhere, status=1)
        self.assertRegex(done.stderr, r"libclang-\d+-dev")

    def test_an_upward_dependency_is_caught(self):
        script = self.write("scripts/check", (ROOT / "scripts/check-dependencies").read_text())
        self.write("ir/ir.h", "")
        self.write("tool/a.h", '#include "ir/ir.h"\n')
        self.call(sys.executable, script)
        self.write("ir/b.c", '#include "../tool/a.h"\n#include <clang-c/Index.h>\n')
        said = self.call(sys.executable, script, status=1).stderr
        self.assertIn("ir/b.c:1: error: ir/ may not depend on tool/", said)
        self.assertIn("ir/b.c:2: error: only tool/frontend/", said)

    def test_layers_and_circles_within_the_tool_are_caught(self):
        script = self.write("scripts/check", (ROOT / "scripts/check-dependencies").read_text())
        self.write("tool/emit/emit.h", "")
        self.write("tool/frontend/parse.c", '#include "tool/emit/emit.h"\n')
        for name, other in ("ab", "ba"):
            self.write(f"tool/run/check/{name}.h", "")
            self.write(f"tool/run/check/{name}.c", f'#include "tool/run/check/{other}.h"\n')
        said = self.call(sys.executable, script, status=1).stderr
        self.assertIn("tool/frontend/ may not depend on tool/emit/", said)
        self.assertRegex(said, r"depend on each other: tool/run/check/[ab], tool/run/check/[ab]")
