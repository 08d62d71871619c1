"""x=@file, as people and their programs save files."""

import random

from workplace import GADC, Workplace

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
    "decimal commas beside spaces": "1,5 -2\n0,25 1250\n",
    "a stated separator": "sep=;\n1,5\n-2\n0,25\n1250\n",
    "french thousands": "1,5\t-2\n0,25\t1 250\n",
    "unbreakable thousands": "1.5\n-2\n0.25\n1\u202f250\n",
    "swiss thousands": "1.5;-2\n0.25;1\u2019250\n",
    "remarks": "1.5 # again\n-2\n0.25  # 3 times\n1250\n",
    "a heading with a digit": "2theta\n1.5\n-2\n0.25\n1250\n",
    "pandas' index": ",0,1\n0,1.5,-2\n1,0.25,1250\n",
    "R's row names": '"a" "b"\n"1" 1.5 -2\n"2" 0.25 1250\n',
    "markdown": "| a | b |\n|---|---|\n| 1.5 | -2 |\n| 0.25 | 1250 |\n",
}
# The layout of NIST's reference data sets, with our own words and numbers.
CERTIFIED = """\
Data set:      Kettle   (kettle.dat)
               Values   (lines 12 to 13)
Summary:       Water cools, slowly, in a kettle.
Data:          1 Output (y = warmth)
               1 Input  (x = minutes)
               2 Readings

               y = b1*exp[-b2*x]  +  e

        Guess 1     Guess 2       Best           Spread
  b1 =   90          80           8.1E+01        2.5E-01
  b2 =    0.1         0.02        3.3E-02        1.5E-03

Sum of squares:                   4.2E-01
Readings:                               2

Data:   y               x
      15.0E-1        1.0E0
      -2.00E0         .5E1
"""
# In each, the column is 1.5 and -2, and there are two rows.
COLUMNS = {
    "case": ("t,T\n1,1.5\n2,-2\n", "T"),
    "a unit outranks case": ("T,t (s)\n1,1.5\n2,-2\n", "t"),
    "a heading with its unit": ("t,m [kg]\n1,1.5\n2,-2\n", "m [kg]"),
    "a colon in a heading": ("t,ratio a:b\n1,1.5\n2,-2\n", "ratio a:b"),
    "units beside spaces": ("time (s)  v [m / s]  m / kg  y\n0 1 1.5 7\n1 2 -2 8\n", "m"),
    "headings of two words": ("start time   dry mass\n0 1.5\n1 -2\n", "dry mass"),
    "numbered channels": ("Channel 1  Channel 2\n0 1.5\n1 -2\n", "Channel 2"),
    "a row of units": ("t,m\ns,kg\n0,1.5\n1,-2\n", "m"),
    "units under labels": ("site,m\n,kg\nnorth,1.5\nsouth,-2\n", "m"),
    "write.table": ('"dose" "effect"\n"1" 5 1.5\n"2" 6 -2\n', "effect"),
    "write.table with commas": ('"a","b"\n"1",1.5,5\n"2",-2,6\n', "a"),
    "a printed data frame": ("     t    y\n0  0.0  1.5\n1  1.0 -2.0\n", "y"),
    "a table of settings": ("rate,gain\n100,10\n\nt,y\n0,1.5\n1,-2\n", "y"),
    "a stated decimal point": ("decimal=.\nt;y\n0;1.500\n1;-2.000\n", "y"),
    "a stated decimal comma": ("decimal=,\nt;y\n0;1,500\n1;-2,000\n", "y"),
    "quoted numbers as headings": ('"400","500"\n1.5,3\n-2,3\n', "1"),
    "the same with row names": ('"","0.1","1"\n"1",1.5,3\n"2",-2,3\n', "0.1"),
    "quotes throughout": ('"1.5","3"\n"-2","3" \n', "1"),
    "a separator in a note": ("t,y,tags\n1,1.5,3;4\n2,-2,5|6\n", "2"),
    "write.csv2": ('"";"a";"b"\n"1";1,5;5\n"2";-2;NA\n', "a"),
    "savetxt": ("# t,mass\n0,1.5\n1,-2\n", "mass"),
    "savetxt with spaces": ("# Rig 4\n# t, mass\n0.0e+00 1.5e+00\n1.0e+00 -2.0e+00\n", "mass"),
    "savetxt with both": ("# t mass\n0,1.5\n1,-2\n", "mass"),
    "gnuplot": ("\n# Curve 0 of 1, 2 points\n# x y type\n 0 1.5 i\n 1 -2 i\n\n", "y"),
    "a comment about the column": ("t mass\n# mass is in kg\n0 1.5\n1 -2\n", "mass"),
    "a column named #": ("#,m,t\n1,1.5,0\n2,-2,1\n", "m"),
    "an old row": ("#2,1\n1.5,7\n-2,8\n", "1"),
    "settings": ("Rate,100\nChannels,1\n\ntime,volt\n1.5,2\n-2,3\n", "1"),
    "settings above labels": ("Rate,100\nsite,volt\nnorth,1.5\nsouth,-2\n", "volt"),
    "a title like a header": ("Owner,Ann\nsite,volt\nnorth,1.5\nsouth,-2\n", "volt"),
    "more notes than rows": ("gain, 1\n" * 9 + "t y\n0 1.5\n1 -2\n", "y"),
    "a date above": ("2024-05-01 run\ntime,volt\n1,1.5\n2,-2\n", "volt"),
    "a count above": ("2\nt y\n0 1.5\n1 -2\n", "y"),
    "certified": (CERTIFIED, "y"),
    "certified, by number": (CERTIFIED, "1"),
    "2theta": ("2theta,counts\n1.5,2\n-2,3\n", "2theta"),
    "isotopes": ("1H,13C\n2,1.5\n3,-2\n", "13C"),
    "wavelengths": ("time,400,500\n0,7,1.5\n1,8,-2\n", "500"),
    "years": ("site,2019,2020\nnorth,7,1.5\nsouth,8,-2\n", "2020"),
    "a per cent sign": ("% yield,dose\n1.5,1\n-2,2\n", "% yield"),
    "a row that was taken out": ("s,y\na,1.5\n# 12,7\n#b,7\nc,-2\n", "y"),
    "a header said again": ("# t y\n0 1.5\n\n# t y\n1 -2\n", "y"),
    "labels and no header": ("a,7,1.5\nb,8,-2\n", "3"),
    "a pandas series": (",0\n0,1.5\n1,-2\n", "2"),
    "labels and decimal commas": ("# s a b\nnorth 1,5 2,5\nsouth -2,0 3,5\n", "a"),
    "labels that end in a number": ("plot,y\nPlot 1,1.5\nPlot 2,-2\n", "y"),
    "stated spaces": ("sep= \nnorth 1,5\nsouth -2,0\n", "2"),
    "no comments": ("X\tV\tComment\n0\t1,5\n1\t-2\n", "V"),
    "inches": ('part,d,fits,m\n5" pipe,1.5,6" hole,7\n2" pipe,-2,3" hole,8\n', "d"),
    "times": ("when;v\n01.02.2024 12:00;1,5\n01.02.2024 12:30;-2\n", "v"),
    "a gap in a tabbed file": ("Run 3\na\tb\tc\n1\t\t1.5\n2\t7\t-2\n", "c"),
    "a comma that another column explains": ("t;y\n0,5;1,500\n1,5;-2,000\n", "y"),
    "a point that another column explains": ("t;y\n0.5;1.500\n1.5;-2.000\n", "y"),
}
REFUSED_COLUMNS = {
    "twins": ("y,y\n1,2\n", "y", ":1: error: 'y' could be column 1, 'y', or column 2"),
    "two cases": ("Mass,MASS\n1,2\n", "mass", ":1: error: 'mass' could be column 1"),
    "a name that is a unit": ("x,m\nm,kg\n1,2\n", "m", ":2: error: 'm' could be column 1"),
    "a heading that is a number": (",0,1\n0,5,6\n1,7,8\n", "1", ":1: error: '1' could be"),
    "too many headings": ("start time y z\n1 2 3\n", "y", ":1: error: these headings do not"),
    "a comma in a heading": ("t, s,y,z\n1,2,3\n", "y", ":1: error: these headings do not"),
    "too few headings": ("a\tb\n1\t5\t6\n2\t7\t8\n", "a", ":1: error: these headings do not"),
    "bare decimal commas": ("y\n1,5\n2,5\n", "y", "make the first line sep=;"),
    "bare decimal commas, by number": ("y\n1,5\n2,5\n", "1", "make the first line sep=;"),
    "some decimal commas": ("1,5\n2\n3,5\n", "1", ":2: error: this row has 1 value,"),
    "decimal commas among commas": ("t,y\n1,2,5\n2,3,5\n", "2", ":2: error: this row has 3"),
    "a gap beside spaces": ("a b c\n1 2 3\n4 6\n", "b", ":3: error: this row has 2"),
    "commas or spaces": ("# s y\nnorth 1,5\nsouth 2,5\n", "y", ":2: error: commas or spaces"),
    "semicolons": ("t;y\n1;1.250\n2;2.400\n", "y", "1.25, or 'decimal=,' for 1250"),
    "points beside tens": ("y\n85\n1.250\n", "y", ":3: error: '1.250' could"),
    "an indented header": ("   t y\n1 2.5 0.1\n2 1.5 0.1\n", "y", "(row names too)"),
    "a name in both tables": ("t,y\n1,2\n\ny,z\n3,4\n", "y", ":4: error: 'y' is not"),
    "points beside commas": ("t;y\n0,5;1.250\n1,5;2.400\n", "y", ":2: error: '1.250' could"),
    "points beside hundreds": ("y\n950\n1.250\n", "y", ":3: error: '1.250' could"),
    "points in both roles": ("t;y\n1;0.5\n2;1.234.567\n", "y", ":3: error: '1.234.567' does not"),
    "a total": ("t,y\n1,2\n2,3\nAll,5\n", "y", ":4: error: this row has 'All'"),
    "a bare total": ("t,y\n1,2\n2,3\n,5\n", "y", ":4: error: this row has a gap"),
    "a total of labels": ("s,y\na,2\nb,3\nTotal,5\n", "y", ":4: error: this row has '"),
    "a subtotal": ("t,y\n1,2\n2,3\nSubtotal,5\n3,4\n", "y", ":4: error: this row has '"),
    "statistics": ("t,y\n1,2\n2,3\n\nMean,2.5\nSD,0.7\n", "y", ":5: error: this row has '"),
    "settings and no header": ("Rate,100\nGain,2\n1,2\n2,3\n", "2", ":2: error: this row has '"),
    "a unit of 1": ("t,y\ns,1\n1,2\n2,3\n", "y", ":2: error: this row has 's'"),
    "a year and no header": ("2024\n1,2\n2,3\n", "1", ":2: error: this row has 2 values"),
    "a count and no header": ("2 readings\n1 2\n2 3\n", "1", ":1: error: 'readings' is not"),
    "a unit like a name": ("t,V (mV),U\ns,mV,V\n0,1,2\n", "V", "'V' could be column 3"),
    "a deviation": ("s,y\na,2\nb,3\nSD,0.7\nN,2\n", "y", ":4: error: this row has 'SD'"),
    "totals": ("s,y\na,2\nb,3\nTotals (kg),5\n", "y", ":4: error: this row has 'Totals"),
    "a range": ("s,y\na,2\nb,3\nMin,2\nMax,3\n", "y", ":4: error: this row has 'Min'"),
    "a count of rows": ("2\n1.5\n2.5\n", "1", ":1: error: this row could be a header"),
    "bare statistics": ("t,y\n1,2\n2,3\n,2.5\n,0.7\n", "y", ":4: error: this row has a gap"),
    "a label on the right": ("y,t\n1,2\n2,3\n1.5,mean\n", "y", ":4: error: this row has 'mean'"),
    "numbers as headings": (",400,500\n0,2,3\n1,2,3\n", "2", ":1: error: this row has a gap"),
    "a setting under the units": (
        "t,y\ns,V\n,300\n0,2\n1,3\n",
        "y",
        ":3: error: this row has a gap",
    ),
    "pandas' headings": ("0,1\n0.5,2.0\n1.5,3.0\n", "2", ":1: error: this row could be a header"),
    "pandas' one heading": ("0\n0.5\n1.5\n", "1", ":1: error: this row could be a header"),
    "doses as headings": ("site,10,20\na,7,1\nb,8,2\n", "2", ":1: error: this row could be"),
    "a sample's number": ("s,y\na,1\n#12,2\nb,3\n", "y", ":3: error: this could be a comment"),
    "a label with per cent": ("s,y\na,1\n% max,2\n", "y", ":3: error: this could be a comment"),
    "a narrow column": ("t,y\n0,1\n#####,2\n2,3\n", "y", ":3: error: this could be a comment"),
    "two commented headers": ("# t y\n0 1\n# y t\n2 3\n", "y", ":3: error: this header is not"),
    "dotted labels": ("s;y\n1.1;2,125\n1.2;1,250\n", "y", ":2: error: '2,125' could"),
    "two tables": ("t,y\n1,2\n\nt,y\n3,4\n", "y", ":4: error: 't' is not a number"),
    "two shapes of table": ("1,2,3\nt,y\n3,4\n", "2", ":2: error: 't' is not a number"),
    "a word in the first row": ("t,y\n1,lost\n2,3\n", "y", ":2: error: 'lost' is not"),
    "words in the first row": ("t y\n1 not seen\n2 3\n", "y", ":2: error: 'not' is not"),
    "a word after a label": ("s,y\na,lost\nb,3\n", "y", ":2: error: 'lost' is not"),
    "a word after a date": ("t,y\n2024-01-01,lost\n2024-01-02,3\n", "y", ":2: error: 'lost'"),
    "a long first label": ("s,y\nSmith, J,2\nb,3\n", "2", ":2: error: this row has 3"),
    "a word before the first number": ("y\nabout 1.5\n2\n", "y", ":2: error: this row has '"),
    "pandas' empty cell": ('y\n1\n""\n2\n', "y", ":3: error: '\"\"' is not"),
    "wide digits": ("y\n\uff11\n2\n", "y", ":2: error: '"),
    "units in every cell": ("s,y\na,1 kg\nb,2 kg\n", "y", ":3: error: the file holds no numbers"),
    "NA first": ("y\nNA\n2\n", "y", ":2: error: 'NA' is not"),
    "a letter for a digit": ("y\nO.5\n2\n", "y", ":2: error: 'O.5' is not"),
    "below the limit": ("y\n<0.5\n2\n", "y", ":2: error: '<0.5' is not"),
    "Fortran's stars": ("y\n*****\n2\n", "y", ":2: error: '*****' is not"),
    "German Excel's error": ("y\n1\n#WERT!\n2\n", "y", ":3: error: '#WERT!' is not"),
    "per cent": ("t,y\n1,5%\n", "y", ":2: error: '5%' is not"),
    "another encoding": ("t,Größe\n1,2\n".encode("latin-1"), "Größe", "compared as UTF-8"),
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


def saved_somehow(generator, headings, rows):
    """The table as some program would save it."""
    separator = generator.choice([",", ", ", ";", "\t", " ", "   ", " | "])
    mark = "." if "," in separator else generator.choice(".,")
    style = generator.choice(["{}", "{:.2f}", "{:.6e}", "{:+.4f}"])
    quote = generator.choice(["", '"'])
    label = generator.choice([None, "site{}", "2024-03-1{}", "{}"])
    unit = generator.choice(["", " (kg)", " [m/s]"])
    header = [f"{quote}{name}{unit}{quote}" for name in ["key"] * bool(label) + headings]
    notes = ["Run 3", "", "Rate: 100 Hz", "2024-05-01", "# by Ann, on rig 2", f"Gain{separator}2"]
    lines = generator.sample(notes, generator.randrange(4))
    lines.append(generator.choice(["", "# "]) + separator.join(header))
    if lines[-1].startswith("#"):
        lines = [line if line.startswith("#") else f"# {line}" for line in lines]
    for index, row in enumerate(rows):
        cells = [style.format(number).replace(".", mark) for number in row]
        lines.append(separator.join([label.format(index), *cells] if label else cells))
    text = generator.choice(["\n", "\r\n", "\n\n"]).join(lines) + generator.choice(["", "\n"])
    return text.encode(generator.choice(["utf-8", "utf-8-sig", "utf-16"]))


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

    def read_columns(self, columns):
        """Reads each (content, column) in one run, with as many rows as rows() counts."""
        at, parameters, terms = [], [], []
        for index, (content, column) in enumerate(columns):
            self.write(f"{index}.csv", content)
            at.append(f'n{index}=rows(@{index}.csv), x{index}=@"{index}.csv:{column}"')
            parameters.append(f"int n{index}, const double x{index}[n{index}]")
            terms.append(f"f(n{index}, x{index})")
        total = " + ".join(terms)
        self.write("a.c", f"{HALF_NORM}double g({', '.join(parameters)}) {{ return {total}; }}")
        line = f"a.c --check -fno-vectorize --at '{', '.join(at)}'"
        return list(self.gadc_json(line, env={"CFLAGS": "-O0"})["gradient"].values())

    def test_a_heading_finds_its_column(self):
        found = dict(zip(COLUMNS, self.read_columns(COLUMNS.values()), strict=True))
        self.assertEqual(found, {name: [1.5, -2] for name in COLUMNS})

    def test_thousands_that_the_file_explains(self):
        files = ["t;y\n0,5;1.250\n1,5;950\n", 't,y\n0.5,"1,250"\n1.5,950\n']
        self.assertEqual(self.read_columns((file, "y") for file in files), [[1250, 950]] * 2)

    def test_numbers_that_only_look_odd(self):
        files = ["0,1\n1,3\n2,5\n", "0,1\n0.5,3\n1,5\n", "1 1.0\n2 0.1234-100\n3 -1.500+101\n"]
        self.assertEqual(
            self.read_columns((file, "2") for file in files),
            [[1, 3, 5], [1, 3, 5], [1, 0.1234e-100, -1.5e101]],
        )

    def test_labels_that_only_look_like_statistics(self):
        file = "s,y\nStd 1,1\nStd 2,2\nStd 3,3\nSumatra,4\n"
        self.assertEqual(self.read_columns([(file, "y")]), [[1, 2, 3, 4]])

    def test_random_tables_in_random_styles(self):
        generator = random.Random(1)
        columns, expected = [], []
        for _ in range(50):
            headings = generator.sample(
                ["t", "T", "mass", "2theta", "x_1"], generator.randint(2, 4)
            )
            count = generator.randint(1, 5)
            rows = [[generator.randint(-99, 99) / 4 for _ in headings] for _ in range(count)]
            column = generator.randrange(len(headings))
            columns.append((saved_somehow(generator, headings, rows), headings[column]))
            expected.append([row[column] for row in rows])
        self.assertEqual(self.read_columns(columns), expected)

    def test_doubtful_columns_are_refused_by_line(self):
        for name, (content, column, message) in REFUSED_COLUMNS.items():
            with self.subTest(name):
                self.write("data.csv", content)
                at = f"n=rows(@data.csv), x=@data.csv:{column}"
                self.assertIn(message, self.gadc(f"a.c --check --at '{at}'", status=1).stderr)

    def test_a_pipe_serves_several_uses(self):
        command = f"printf 'x\\n1\\n2\\n' | '{GADC}' a.c --check --json --at"
        done = self.call("sh", "-c", f"{command} 'n=rows(@/dev/stdin), x=@/dev/stdin:x'")
        self.assertIn('"x": [1.0, 2.0]', done.stdout)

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
