"""x=@file, as people and their programs save files."""

from workplace import Workplace

HALF_NORM = """
double f(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += 0.5 * x[i] * x[i];
  return sum;
}
"""
NUMBERS = [1.5, -2, 0.25, 1250]
SAME = {
    "column": "1.5\n-2\n0.25\n1250",
    "row": "1.5, -2, 0.25, 1250,\n",
    "matrix": "  1.5   -2\n  0.25\t1250 \n",
    "wrapped": "1.5 -2 0.25\n1250\n",
    "excel": "\ufeffa,b\r\n1.5,-2\r\n,\r\n\r\n0.25,1250\r\n",
    "old mac": "1.5\r-2\r0.25\r1250\r",
    "semicolons": "sep=;\nx;y\n1,5;-2\n0,25;1.250,0\n",
    "tabs": "x (m)\ty (m)\n1,5\t-2\n0,25\t1250\n",
    "quoted": '"a","b"\n"1.5","-2"\n"0.25","1,250"\n',
    "titles": "Run 3; final,,\n# made by hand\n,a,b\n,1.5,-2\n,0.25,1250\n",
    "notation": "+1.5e0\n\u22122\n.25\n1.25D+03\n",
    "utf-16": "a\tb\r\n1.5\t-2\r\n0.25\t1250\r\n".encode("utf-16"),
    "latin-1": "Gr\xf6\xdfe\n1.5\n-2\n0.25\n1250\n".encode("latin-1"),
}
REFUSED = {
    "short": ("x\n1\n2\n3\n", "data.csv:4: note: the numbers end at line 4"),
    "long": ("1\n2\n3\n4\n5\n", "data.csv:5: error: the file has 5 numbers"),
    "index column": ("0,1.5\n1,2.5\n2,3.5\n3,4.5\n", "@FILE:COLUMN"),
    "bare decimal commas": ("1,5\n2,5\n3,5\n4,5\n", "decimal marks"),
    "ambiguous comma": ("1;2\n3;1,250\n", "data.csv:2: error: '1,250' could have"),
    "mixed marks": ("1,5;2\n3.5;4\n", "data.csv:2: error: '3.5'"),
    "hole": ("1,,2\n3,4,5\n", "data.csv:1: error: column 2 has no value"),
    "word": ("1\n2\nN/A\n4\n", "data.csv:3: error: 'N/A' is not a number"),
    "spreadsheet error": ("1\n#DIV/0!\n2\n3\n4\n", "data.csv:2: error: '#DIV/0!'"),
    "nan": ("1\n2\nNaN\n4\n", "data.csv:3: error: 'NaN' is not a number"),
    "slip in the first row": ("1.O\n2\n3\n4\n5\n", "data.csv:1: error: '1.O'"),
    "empty": ("", "holds no numbers"),
    "binary": (b"PK\3\4\0\0", "not text"),
}


class DataFiles(Workplace):
    def setUp(self):
        super().setUp()
        self.write("a.c", HALF_NORM)

    def test_every_form_gives_the_same_numbers(self):
        # One run reads them all, each into a parameter of its own.
        names = {f"x{index}": content for index, content in enumerate(SAME.values())}
        parameters = ", ".join(f"const double *{name}" for name in names)
        total = " + ".join(f"f(4, {name})" for name in names)
        self.write("a.c", f"{HALF_NORM}double g({parameters}) {{ return {total}; }}")
        at = ", ".join(
            f"{name}=@{self.write(name, content).name}" for name, content in names.items()
        )
        gradient = self.gadc_json(f"a.c --check --at '{at}'")["gradient"]
        self.assertEqual(
            dict(zip(SAME, gradient.values(), strict=True)), dict.fromkeys(SAME, NUMBERS)
        )

    def test_doubtful_files_are_refused_by_line(self):
        for name, (content, message) in REFUSED.items():
            with self.subTest(name):
                self.write("data.csv", content)
                done = self.gadc("a.c --check --at 'n=4, x=@data.csv'", status=1)
                self.assertIn(message, done.stderr)

    def test_one_column(self):
        self.write("a, b.csv", "site,date,Mass\nnorth,2024-01-02,1.5\nsouth,,-2\n")
        for column in ("mass", "3"):
            result = self.gadc_json(f"""a.c --check --at 'n=2, x=@"a, b.csv:{column}"'""")
            self.assertEqual(result["gradient"]["x"], [1.5, -2])
        self.write("data.csv", "t,x\n1,2.5\n2,3,5\n")
        for column, message in (("y", "one of t, x"), ("x", "data.csv:3: error: this row has 3")):
            done = self.gadc(f"a.c --check --at 'n=2, x=@data.csv:{column}'", status=1)
            self.assertIn(message, done.stderr)

    def test_a_quoted_label_may_span_lines(self):
        self.write("data.csv", 'site,x\n"north\nside",1.5\n"the ""old""\n7,8\nmill",-2\n')
        result = self.gadc_json("a.c --check --at 'n=2, x=@data.csv:x'")
        self.assertEqual(result["gradient"]["x"], [1.5, -2])

    def test_a_length_allows_a_longer_file(self):
        self.write("data.csv", "1\n2\n3\n")
        result = self.gadc_json("a.c --length 'x[3]' --check --at 'n=2, x=@data.csv'")
        self.assertEqual(result["gradient"]["x"], [1, 2, 0])

    def test_rows_counts_the_rows_of_data(self):
        self.write("data.csv", "Run 3\nsite,x\nnorth,1.5\n\n# moved\nsouth,-2\n")
        result = self.gadc_json("a.c --check --at 'n=rows(@data.csv), x=@data.csv:x'")
        self.assertEqual(result["gradient"]["x"], [1.5, -2])
        done = self.gadc("a.c --check --at 'n=rows(data.csv)'", status=2)
        self.assertIn("as in rows(@data.csv)", done.stderr)
