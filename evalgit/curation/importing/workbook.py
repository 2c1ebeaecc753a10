"""The sheets of an .xlsx file, as the CSV text that saving each would give."""

import csv
import io
import warnings
import zipfile
from datetime import datetime, time
from typing import Any

from evalgit.base.errors import EvalgitError
from evalgit.base.limits import require_small
from evalgit.yamlio.document import MOST_BYTES

_MOST_UNPACKED = 8 * MOST_BYTES


def read_sheets(path: str) -> dict[str, str]:
    """By name, those that are not empty."""
    from openpyxl import load_workbook

    try:
        with open(path, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of styles and extensions, which are not read.
            unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
            require_small(f"{path}, unpacked,", unpacked, _MOST_UNPACKED)
            values, formulas = (
                load_workbook(file, read_only=True, data_only=only) for only in (True, False)
            )
            texts = {each.title: _text(path, each, formulas[each.title]) for each in values}
    except EvalgitError:
        raise
    except Exception as error:  # A damaged file makes openpyxl raise anything.
        raise EvalgitError(f"cannot read {path} as a workbook: {error}") from None
    return {name: text for name, text in texts.items() if text.strip('," \n')}


def _text(path: str, values: Any, formulas: Any) -> str:
    values.reset_dimensions()  # Some programs state them wrongly.
    formulas.reset_dimensions()
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for cells, written in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        for cell, source in zip(cells, written, strict=True):
            if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                raise EvalgitError(
                    f"{path}, sheet {values.title}: the formula in {source.coordinate} has no "
                    "saved value; open the file in a spreadsheet program and save it"
                )
        writer.writerow(map(_shown, cells))
        require_small(path, text.tell(), MOST_BYTES)
    return text.getvalue()


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        form = cell.number_format or ""
        number, sign = (value * 100, "%") if form.endswith("%") else (value, "")
        whole, _, decimals = form.removesuffix("%").partition(".")
        if whole and not (whole + decimals).strip("0"):  # As in 3.10 and 007.
            width = len(whole) + len(decimals) + bool(decimals)
            return f"{number:0{width}.{len(decimals)}f}{sign}"
        return f"{number:.15g}{sign}"
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)
