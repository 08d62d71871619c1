"""The benchmarks page is what its script writes. No benchmark runs here."""

import sys
from unittest import TestCase, mock

from workplace import ROOT

sys.path.append(str(ROOT / "bench/publish"))

import generated_code  # noqa: E402
import optimizers  # noqa: E402
import pages  # noqa: E402
import results  # noqa: E402
import update  # noqa: E402

TOTALS = "{:9} solved 26 of 26; 1189 evaluations, 900 on those all solved; 1.5 ms\n"


class Benchmarks(TestCase):
    def test_the_pages_are_current(self):
        for path, text in pages.texts().items():
            self.assertEqual(path.read_text(), text, "run scripts/bench --update-docs")
        self.assertIn(pages.headline(), (ROOT / "README.md").read_text())

    def test_each_table_is_stored_shown_and_has_its_command(self):
        self.assertEqual({path.stem for path in results.FOLDER.iterdir()}, set(update.TABLES))
        template = pages.TEMPLATE.read_text()
        for name in update.TABLES:
            self.assertIn(f"{{{{{name}}}}}", template)
            self.assertRegex(template, rf"--update-docs (\S+ )?{name}\b")

    def test_a_table_is_read_from_what_a_benchmark_prints(self):
        printed = "".join(map(TOTALS.format, ("libgad", "liblbfgs", "NLopt")))
        with mock.patch.object(optimizers, "optimizer_benchmark", return_value=printed):
            headings, first, *_ = optimizers.evaluations()
        self.assertEqual(headings, results.load("evaluations").headings)
        self.assertEqual(first, ["1e-5", "1", "26; 1,189", "26; 1,189", "26; 1,189"])

    def test_a_table_with_a_row_missing_is_refused(self):
        with mock.patch.object(generated_code, "run", return_value="gmm 2.5 5.3 2.12\n"):
            self.assertRaisesRegex(ValueError, "expected 3 lines", generated_code.products)
