"""The % or the currency that an xlsx file shows beside a number. calamine gives the number alone."""

import posixpath
import re
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import ZipFile

from costspec.sources.files import ZIP_SIGNATURE, File, open_zip
from costspec.sources.sheets.sheet import Position
from costspec.sources.tables.sheet_xml import column_number

# The built-in formats of money are left out: their currency is that of whoever opens the file.
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_STYLED_CELL = re.compile(rb'<(?:\w+:)?c (?=[^<>]*?\br="([A-Z]{1,3})([0-9]{1,7})")[^<>]*?\bs="([0-9]{1,9})"')
_CURRENCY = re.compile(r'\[\$([^\]-]+)|" ?([A-Z]{3}|R\$) ?"|(?<![\[_])([€£$¥₹])')


def units_shown(file: File, title: str) -> dict[Position, str]:
    """For the cells of this sheet whose format has one."""
    if not file.head.startswith(ZIP_SIGNATURE):
        return {}
    with open_zip(file) as archive:
        try:
            units = _unit_of_each_style(fromstring(archive.read("xl/styles.xml")))
            xml = archive.read(_member_of(archive, title)) if units else b""
        except (KeyError, ParseError):  # OpenDocument, or a workbook without styles
            return {}
    return {
        (int(row), column_number(letters)): units[int(style)]
        for letters, row, style in _STYLED_CELL.findall(xml)
        if int(style) in units
    }


def _unit_of_each_style(styles: Element) -> dict[int, str]:
    own = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    units = {}
    for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        format_id = style.get("numFmtId", "")
        code = own.get(format_id) or _BUILT_IN.get(format_id, "")
        if "%" in code:
            units[number] = "%"
        elif currency := _CURRENCY.search(code):
            units[number] = "".join(currency.groups(""))
    return units


def _member_of(archive: ZipFile, title: str) -> str:
    """The file in the zip that holds a sheet."""
    links = {
        sheet.get("name"): link
        for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }
    targets = {
        each.get("Id"): each.get("Target", "") for each in fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    }
    return posixpath.join("xl", targets[links[title]]).lstrip("/")
