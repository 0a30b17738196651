"""A sheet's XML is cut into cells and put together again, however its writer spelled it."""

from xml.etree.ElementTree import canonicalize
from zipfile import ZipFile

import pytest
from openpyxl import Workbook
from openpyxl.xml.constants import SHARED_STRINGS

from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.rewriting.sheet_cells import Sheet

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
ROWS = """
<x:row r='1' spans="1:2" ht="a>b"><x:c s = '3' t="inlineStr"><x:is><x:t>é &lt;c&gt;</x:t></x:is></x:c>
  <!-- <x:c/> --><x:c t="str"><x:f t="array" ref="B1:B2">A1&amp;"x"</x:f><x:v>old</x:v></x:c>
  <x:extLst/></x:row>
<x:row r="2"/>
<x:row><x:c r="A3"/><x:c r="E3" s="1"></x:c></x:row>
"""


def sheet_with(rows):
    return (
        f'<x:worksheet xmlns:x="{MAIN}"><x:sheetData>{rows}</x:sheetData><x:drawing/></x:worksheet>'
    )


def written(sheet):
    return canonicalize(b"".join(sheet.xml()), strip_text=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
@pytest.mark.parametrize("rows", [ROWS, ""])
def test_a_sheet_that_is_not_edited_stays_as_it_was(encoding, rows):
    declared = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>'
    sheet = Sheet((declared + sheet_with(rows)).encode(encoding))
    assert written(sheet) == canonicalize(sheet_with(rows), strip_text=True)


def test_cells_are_written_in_their_places():
    sheet = Sheet(sheet_with(ROWS).encode())
    assert (sheet.width, sheet.formulas[1, 1].text) == (2, 'A1&"x"')
    assert sheet.is_filled(1, 0) and not sheet.is_filled(3, 4) and not sheet.can_correct(1, 1, "y")
    sheet.write(1, 2, "<\r>", style_of=0)
    sheet.write(2, 0, 1.5)
    sheet.write(3, 2, None)
    sheet.drop_value(1, 1)
    expected = """
    <x:row r="1" ht="a>b"><x:c s="3" t="inlineStr"><x:is><x:t>é &lt;c&gt;</x:t></x:is></x:c>
      <x:c><x:f t="array" ref="B1:B2">A1&amp;"x"</x:f></x:c>
      <x:c r="C1" s="3" t="inlineStr"><x:is><x:t xml:space="preserve">&lt;&#13;&gt;</x:t></x:is></x:c>
      <x:extLst/></x:row>
    <x:row r="2"><x:c r="A2"><x:v>1.5</x:v></x:c></x:row>
    <x:row><x:c r="A3"/><x:c r="C3"/><x:c r="E3" s="1"/></x:row>
    """
    assert written(sheet) == canonicalize(sheet_with(expected), strip_text=True)


def test_texts_are_read_from_the_table_that_excel_keeps_them_in(tmp_path):
    Workbook().save(tmp_path / "empty.xlsx")
    strings = "<si><t>input</t></si><si><r><t>a </t></r><r><t>b</t></r><rPh><t>c</t></rPh></si>"
    rows = '<x:row><x:c t="s"><x:v>0</x:v></x:c></x:row>'
    rows += '<x:row r="4"><x:c t="s"><x:v>1</x:v></x:c><x:c r="C4"><x:v>7</x:v></x:c></x:row>'
    kind = f'<Override PartName="/xl/texts.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    with ZipFile(tmp_path / "empty.xlsx") as old, ZipFile(path := tmp_path / "t.xlsx", "w") as new:
        parts = {
            name: old.read(name).replace(b"</Types>", kind.encode()) for name in old.namelist()
        }
        parts["xl/texts.xml"] = f'<sst xmlns="{MAIN}">{strings}</sst>'
        parts["xl/worksheets/sheet1.xml"] = sheet_with(rows)
        for name, data in parts.items():
            new.writestr(name, data)
    (record,) = InputFile(path).records(["input"])
    assert (record.number, record.fields) == (4, {"input": "a b", "column 3": "7"})
