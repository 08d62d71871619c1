"""Runs the pages with examples as a reader would, and follows every link in the manual.

A block whose fence names a file is saved as that file. An `sh` block is run, unless it calls the
scripts that build and test gadc. Each line of any other block must be in what was last printed.
"""

import os
import re

from workplace import BUILD, ROOT, Workplace

BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Pages(Workplace):
    def follow(self, page):
        printed, compared = "", 0
        path = {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}
        for language, name, text in BLOCK.findall((ROOT / page).read_text()):
            if name:
                self.write(name, text)
            elif language != "sh":
                for line in text.splitlines():
                    self.assertIn(line.strip(), printed)
                    compared += 1
            elif not text.startswith("scripts/"):
                done = self.call("bash", "-ec", text, env=path)
                printed = done.stdout + done.stderr
        self.assertGreater(compared, 0)

    def test_readme(self):
        self.follow("README.md")

    def test_tutorial(self):
        self.follow("docs/tutorial.md")

    def test_the_walk_through_the_passes(self):
        self.follow("docs/architecture.md")

    def test_links_lead_somewhere(self):
        for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
            for name, anchor in LINK.findall(BLOCK.sub("", page.read_text())):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page.name}: {name}")
                if anchor:
                    self.assertIn(anchor, anchors(target), f"{page.name}: {name}")

    def test_the_readme_lists_every_page(self):
        readme = (ROOT / "README.md").read_text()
        for page in (ROOT / "docs").glob("*.md"):
            self.assertIn(f"(docs/{page.name})", readme)
