"""Names and numbers: how a field reads the text that it holds, and how the schema says so."""

import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from pydantic import PlainValidator, WithJsonSchema

from costspec.errors import InputError
from costspec.language.diagnostics import Place, Report
from costspec.language.limits import MAX_EXPONENT, MAX_NUMBER_LENGTH
from costspec.language.nodes import Scalar
from costspec.language.words import quote

_DECIMAL = r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,4})?"
# A currency holds no digit and does not start with a sign of arithmetic, so that `1 000` and `5 %` are no money.
_CURRENCY = r"[^\s0-9%.,*/+-][^0-9]*"
_MONEY = re.compile(rf"(?P<number>[-+.,0-9eE]*[0-9.])[ \xa0\u202f]+(?P<currency>{_CURRENCY})")
_SIGN_BESIDE = re.compile(
    r"(?P<before>[^\s0-9.,+-]{1,3})? ?(?P<number>[0-9]+([.,][0-9]+)?)(?P<after>[^\s0-9.,%]{1,3})?"
)
_TABLE = re.compile(r"(?is).+#.+|.+\.(csv|tsv|xlsx|xlsm|xls|ods)(\.gz)?#?")
_ANY_SCALAR = ["string", "number", "boolean", "null"]


class Fault(InputError):
    """A diagnostic that has no place yet. `mended` is what to write there instead, if that is beyond doubt."""

    def __init__(self, code: str, message: str, help: str, mended: str | None = None) -> None:
        super().__init__(f"{message}; {help}")
        self.code = code
        self.message = message
        self.help = help
        self.mended = mended

    def report(self, report: Report, place: Place) -> None:
        """Record it at this place."""
        fix = None if self.mended is None else report.respelling(place, self.mended)
        report.add(self.code, place, self.message, self.help, fix=fix)


class MoneyOutOfPlace(Fault):
    """Money where only a bare number may stand. What to write instead depends on the key."""

    def __init__(self, text: str, amount: "Number") -> None:
        super().__init__("bad-number", f"{quote(text)} is not a number", "write the number alone")
        self.amount = amount


class Number(Fraction):
    """An exact number that remembers where it was written."""

    place: Place
    # What followed it, where it was written as money. `money.in_handoffs` turns it into hand-offs.
    currency: str | None = None


def read_amount(text: str) -> Number:
    """A number, or money: a number, a space and a currency."""
    money = _MONEY.fullmatch(text)
    if money is None:
        return _read_number(text)
    number = _read_number(money["number"], unit=f" {money['currency']}")
    number.currency = money["currency"]
    return number


def _decimal_comma(text: str, unit: str) -> Fault:
    with_point = text.replace(",", ".") + unit
    message = f"{text[:40]} has a decimal comma"
    if re.fullmatch("[+-]?[1-9][0-9]{0,2},[0-9]{3}", text):
        return Fault("decimal-comma", message, f"write {with_point}, or {text.replace(',', '')}{unit} for thousands")
    return Fault("decimal-comma", message, f"write {with_point}; thousands take no separator", with_point)


def _read_number(text: str, unit: str = "") -> Number:
    if re.fullmatch(r"[+-]?[0-9]+,[0-9]+", text):
        raise _decimal_comma(text, unit)
    if len(text) > MAX_NUMBER_LENGTH or not re.fullmatch(_DECIMAL, text):
        raise Fault("bad-number", f"{quote(text)} is not a number", _how_to_write_number(text))
    number = Number(Decimal(text))
    if number and not Fraction(1, 10**MAX_EXPONENT) <= abs(number) <= 10**MAX_EXPONENT:
        help = f"keep it between 1e-{MAX_EXPONENT} and 1e{MAX_EXPONENT}"
        raise Fault("out-of-range", f"{text} is too large or too small to compute with", help)
    return number


def _how_to_write_number(text: str) -> str:
    if re.fullmatch("0[0-9]+", text):
        return "remove the leading zero: some YAML readers take it for octal"
    if text.endswith("%"):
        return "write a share as a decimal: 0.15 for 15%"
    if (beside := _SIGN_BESIDE.fullmatch(text)) and text.strip("0123456789. ") not in ("x", "×"):
        example = f"{beside['number'].replace(',', '.')} {beside['before'] or beside['after']}"
        return f'write a number alone; or, where money may stand, a number, a space and handoff.currency: "{example}"'
    return "write a finite decimal, such as 5, 0.2 or 1e3"


def _number(requirement: str, holds: Callable[[Fraction], bool], *, money: bool = False) -> PlainValidator:
    """Reads a number for which `holds` is true. `requirement` says the same in words."""

    def validate(node: object) -> Number:
        if not isinstance(node, Scalar) or node.omitted:
            raise Fault("wrong-type", "a number", f"write one number, {requirement}")
        number = read_amount(node)
        if number.currency and not money:
            raise MoneyOutOfPlace(node, number)
        if not holds(number):
            raise Fault("out-of-range", f"{node} is out of range", f"write a number {requirement}")
        number.place = node.place
        return number

    return PlainValidator(validate)


def _number_schema(kind: str = "number", **bounds: int) -> WithJsonSchema:
    # A YAML 1.1 reader hands 1e3 to the schema as a string.
    return WithJsonSchema({"type": [kind, "string"], "pattern": f"^{_DECIMAL}$", **bounds})


def _money_schema(**bounds: int) -> WithJsonSchema:
    return WithJsonSchema(
        {"type": ["number", "string"], "pattern": f"^{_DECIMAL}([ \xa0\u202f]+{_CURRENCY})?$", **bounds}
    )


def names_a_table(text: str) -> bool:
    """Whether this is `FILE#COLUMN`, or a table's file with the column left out."""
    return _TABLE.fullmatch(text[:1000]) is not None


def _switch(node: object) -> bool:
    if not isinstance(node, Scalar) or node.omitted:
        raise Fault("wrong-type", "true or false", "write true or false")
    if node.lower() not in ("true", "false"):
        meant = {"yes": "true", "on": "true", "no": "false", "off": "false"}.get(node.lower())
        raise Fault("bad-choice", f"{quote(node)} is neither true nor false", "write true or false", meant)
    return node.lower() == "true"


def _text(node: object) -> Scalar:
    if not isinstance(node, Scalar):
        raise Fault("wrong-type", "text", 'put it in quotes if it holds ": " or starts with a bracket')
    return node


def _name(node: object) -> Scalar:
    if not isinstance(node, Scalar) or node.omitted:
        raise Fault("wrong-type", "a name", 'write one name, in quotes if it holds ": " or a bracket')
    if not node:
        raise Fault("empty-value", "a name cannot be empty", "write the name, or remove it")
    return node


Text = Annotated[Scalar, PlainValidator(_text), WithJsonSchema({"type": _ANY_SCALAR})]
Name = Annotated[Scalar, PlainValidator(_name), WithJsonSchema({"type": _ANY_SCALAR, "minLength": 1})]
Key = Annotated[Scalar, PlainValidator(_name), WithJsonSchema({"type": "string"})]
Column = Annotated[Scalar, PlainValidator(_name), WithJsonSchema({"type": "string", "pattern": ".#."})]
Switch = Annotated[
    bool,
    PlainValidator(_switch),
    WithJsonSchema({"type": ["boolean", "string"], "pattern": "^([tT][rR][uU][eE]|[fF][aA][lL][sS][eE])$"}),
]
Amount = Annotated[Number, _number("of 0 or more", lambda n: n >= 0), _number_schema(minimum=0)]
Positive = Annotated[Number, _number("above 0", lambda n: n > 0), _number_schema(exclusiveMinimum=0)]
Cost = Annotated[Number, _number("of 0 or more", lambda n: n >= 0, money=True), _money_schema(minimum=0)]
Ratio = Annotated[Number, _number("above 0", lambda n: n > 0, money=True), _money_schema(exclusiveMinimum=0)]
Share = Annotated[
    Number, _number("above 0 and at most 1", lambda n: 0 < n <= 1), _number_schema(exclusiveMinimum=0, maximum=1)
]
Count = Annotated[
    Number,
    _number("that is whole and 0 or more", lambda n: n >= 0 and n.denominator == 1),
    _number_schema("integer", minimum=0),
]


def without_place(number: Number) -> Fraction:
    """The mere value, so that a `Spec` does not hold on to the source."""
    return Fraction(number.numerator, number.denominator)
