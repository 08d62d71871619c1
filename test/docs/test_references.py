"""The reference pages name all that they are references for, and nothing that is gone."""

import re

from workplace import ROOT, Workplace

NAME = re.compile(r"\b(?:gad|GAD)_\w*[^\W_]\b")
# Include guards, linkage, and what only the probes' macros expand to.
PRIVATE = re.compile(r"GAD_\w+_H|GAD_API|GAD_LINKAGE|gad_marker_\w+|gad_metadata_needs_\w+")
HEADERS = re.sub(
    r"//.*", "", "".join(path.read_text() for path in ROOT.glob("runtime/include/gad/*.h"))
)
PAGE = (ROOT / "docs/libgad.md").read_text()


def members(body):
    """The name in each declaration: `(*name)(...)`, `name[...]` or the last word."""
    for declaration in body.split(";")[:-1]:
        yield re.search(r"(\w+)(?:\)\(.*|\[.*)?$", declaration, re.DOTALL)[1]


class References(Workplace):
    def test_libgad_s_functions_types_and_constants(self):
        public = {name for name in NAME.findall(HEADERS) if not PRIVATE.fullmatch(name)}
        self.assertIn("gad_solve", public)
        self.assertEqual(public, set(NAME.findall(PAGE)))

    def test_the_members_of_each_struct_are_in_a_section_that_names_it(self):
        sections = re.split(r"^#+ ", PAGE, flags=re.MULTILINE)
        quoted = [set(re.findall(r"`(\w+)`", section)) for section in sections]
        structs = re.findall(r"typedef struct (\w+) \{(.*?)\}", HEADERS, re.DOTALL)
        self.assertIn("gad_options", dict(structs))
        for name, body in structs:
            wanted = {name, *members(body)}
            self.assertEqual(min((wanted - words for words in quoted), key=len), set(), name)

    def test_every_pragma_is_listed(self):
        self.write("f.c", "#pragma gad unknown\ndouble f(double x) { return x; }\n")
        forms = re.search(r"the forms are: (.*) with ", self.gadc("f.c", status=1).stderr)[1]
        outside_brackets = re.sub(r"\(.*?\)", "", forms)
        page = (ROOT / "docs/pragmas.md").read_text()
        for word in set(re.findall(r"\w+", outside_brackets)) - {"and", "or"}:
            self.assertRegex(page, rf"\| `#pragma gad (\w+ )?{word}\b")
