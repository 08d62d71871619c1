"""The tables in bench/results: CSV, under one comment that says where they were measured."""

import csv
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "bench/results"


@dataclass(frozen=True)
class Table:
    note: str
    headings: list[str]
    rows: list[list[str]]


def load(name: str) -> Table:
    comment, *lines = (FOLDER / f"{name}.csv").read_text(encoding="utf-8").splitlines()
    headings, *rows = csv.reader(lines)
    return Table(comment.removeprefix("# "), headings, rows)


def save(name: str, table: Table) -> None:
    with (FOLDER / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        file.write(f"# {table.note}\n")
        csv.writer(file, lineterminator="\n").writerows([table.headings, *table.rows])
