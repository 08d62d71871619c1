"""The .deb. It is unpacked rather than installed, to leave the system alone."""

import shutil
import unittest

from consumer import ANSWER, Consumer
from workplace import BUILD


@unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "this is not a Debian system")
class Package(Consumer):
    def test_a_project_builds_from_it(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        package = next(self.folder.glob("gadc_*.deb"))
        needs = self.call("dpkg-deb", "--field", package, "Depends").stdout
        for name in (r"libclang1-\d+", r"libclang-common-\d+-dev", "libjansson4", "liblapacke-dev"):
            self.assertRegex(needs, name)
        self.call("dpkg-deb", "--extract", package, "root")
        self.configure(f"-DCMAKE_PREFIX_PATH={self.folder}/root/usr")
        self.make()
        self.assertEqual(self.call(self.build / "fit").stdout, ANSWER)
