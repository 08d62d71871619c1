"""Builds programs against libgad, and reads what they record."""

import json

from workplace import BUILD, ROOT, Workplace

STRICT = ("-Wall", "-Wextra", "-Werror")


class Linking(Workplace):
    def build(self, name, *words, compiler="gcc"):
        runtime = (BUILD / "gad-runtime/libgad.a", "-llapacke", "-lblas", "-lm")
        self.call(compiler, "-I.", f"-I{ROOT}/runtime/include", *words, *runtime, "-o", name)

    def records(self, name):
        """Each series' value and count, by step, name and metadata."""
        return {
            (row["step"], row["name"], json.dumps(row["meta"])): (float(row["value"]), row["count"])
            for row in map(json.loads, self.read(name).splitlines())
        }
