"""Questions out to a workbook, and answers back. Unlike CSV, a workbook can say a cell is text."""

import json
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.utils.exceptions import InvalidFileException
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from linkage.errors import InputError
from linkage.review.cards import Cards
from linkage.review.labels import Label, checked
from linkage.review.queue import Question

ANSWER, KEY = "answer", "key (do not edit)"
CHOICES = {"match": "match", "non-match": "non_match", "unsure": "unsure"}
SPELLINGS = CHOICES | {word[0]: answer for word, answer in CHOICES.items()}
DIFFERS = PatternFill("solid", fgColor="FFDF80")
WIDEST = 40  # characters


def write_sheet(path: str, purpose: str, questions: Sequence[Question], cards: Cards) -> None:
    """A row a pair, so that it can be sorted and shared out. `purpose` is asked for on return."""
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Pairs", "B2"
    names = (f"{name} {side}" for name in ("source", "id", *cards.columns) for side in (1, 2))
    _add_row(sheet, 1, [ANSWER, *names, KEY])
    for cell in sheet[1]:
        cell.font = Font(bold=True)
    for row, question in enumerate(questions, 2):
        left, right = ([*name, *cards.values[name]] for name in (question.left, question.right))
        sides = list(zip(left, right, strict=True))
        # JSON keeps any id intact. Spreadsheets would read _x0041_ as a letter.
        key = json.dumps([purpose, question.left, question.right]).replace("_", r"\u005f")
        _add_row(sheet, row, ["", *(value for both in sides for value in both), key])
        for number, verdict in enumerate(cards.verdicts(question), 3):  # after source and id
            if verdict == "differs":
                sheet.cell(row, 2 * number).fill = sheet.cell(row, 2 * number + 1).fill = DIFFERS
    for number, cells in enumerate(sheet.iter_cols(values_only=True), 1):
        longest = max(len(str(value or "")) for value in (*cells, "non-match"))
        sheet.column_dimensions[get_column_letter(number)].width = min(longest + 3, WIDEST)
    choices = DataValidation("list", formula1=f'"{",".join(CHOICES)}"', allow_blank=True)
    choices.add(f"A2:A{len(questions) + 2}")
    sheet.add_data_validation(choices)
    book.save(content := BytesIO())
    _create(Path(path), content.getvalue())


def _add_row(sheet: Worksheet, row: int, texts: list[str]) -> None:
    for column, text in enumerate(texts, 1):
        cell = sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub("\ufffd", text) or None)
        cell.data_type, cell.number_format = "s", "@"


def check_free(path: str) -> None:
    if not path.lower().endswith(".xlsx"):
        raise InputError(f"{path}: the spreadsheet's name must end in .xlsx.")
    if Path(path).exists():
        raise InputError(f"{path} exists, and may hold answers. Choose another name.")


def _create(path: Path, content: bytes) -> None:
    check_free(str(path))
    try:
        path.write_bytes(content)
    except OSError as error:
        path.unlink(missing_ok=True)
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def read_sheet(path: str, purpose: str) -> list[tuple[Label, str]]:
    """The answered rows, each with its place."""
    try:
        rows = list(load_workbook(path).worksheets[0].values)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
    except (BadZipFile, InvalidFileException, KeyError):
        raise InputError(f"{path} is not an .xlsx workbook.") from None
    for name in (ANSWER, KEY):
        if not rows or name not in rows[0]:
            raise InputError(f'{path} has no column "{name}" in its first row.')
    return list(_answered(path, purpose, rows))


def _answered(path: str, purpose: str, rows: list[tuple[Any, ...]]) -> Iterator[tuple[Label, str]]:
    answers, keys = rows[0].index(ANSWER), rows[0].index(KEY)
    for number, row in enumerate(rows[1:], 2):
        place, written = f"{path}, row {number}", row[answers]
        if not (word := "" if written is None else str(written).strip().lower().replace("_", "-")):
            continue
        if word not in SPELLINGS:
            raise InputError(f'{place}: "{ANSWER}" must be {", ".join(CHOICES)} or blank.')
        try:
            found, left, right = json.loads(row[keys])
        except (TypeError, ValueError):
            raise InputError(f'{place}: "{KEY}" has been changed.') from None
        if found != purpose:
            raise InputError(f'{place} was exported for "{found}", not for "{purpose}".')
        yield checked((left, right, SPELLINGS[word]), place), place
