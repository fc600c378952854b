"""Names and numbers: how a field reads the text that it holds, and how the schema says so."""

import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from pydantic import PlainValidator, WithJsonSchema

from costspec.errors import InputError
from costspec.language.diagnostics import Place
from costspec.language.limits import MAX_EXPONENT, MAX_NUMBER_LENGTH
from costspec.language.nodes import Scalar
from costspec.language.words import quote

_DECIMAL = r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,4})?"
_ANY_SCALAR = ["string", "number", "boolean", "null"]


class Fault(InputError):
    """A diagnostic that has no place yet."""

    def __init__(self, code: str, message: str, help: str) -> None:
        super().__init__(f"{message}; {help}")
        self.code = code
        self.message = message
        self.help = help


class Number(Fraction):
    """An exact number that remembers where it was written."""

    place: Place


def _read_number(text: str) -> Number:
    if re.fullmatch(r"[+-]?[0-9]+,[0-9]+", text):
        help = f"write {text.replace(',', '.')}; thousands take no separator"
        raise Fault("decimal-comma", f"{text[:40]} has a decimal comma", help)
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
    return "write a finite decimal, such as 5, 0.2 or 1e3"


def _number(requirement: str, holds: Callable[[Fraction], bool]) -> PlainValidator:
    """Reads a number for which `holds` is true. `requirement` says the same in words."""

    def validate(node: object) -> Number:
        if not isinstance(node, Scalar) or node.omitted:
            raise Fault("wrong-type", "a number", f"write one number, {requirement}")
        number = _read_number(node)
        if not holds(number):
            raise Fault("out-of-range", f"{node} is out of range", f"write a number {requirement}")
        number.place = node.place
        return number

    return PlainValidator(validate)


def _number_schema(kind: str = "number", **bounds: int) -> WithJsonSchema:
    # A YAML 1.1 reader hands 1e3 to the schema as a string.
    return WithJsonSchema({"type": [kind, "string"], "pattern": f"^{_DECIMAL}$", **bounds})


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
Amount = Annotated[Number, _number("of 0 or more", lambda n: n >= 0), _number_schema(minimum=0)]
Positive = Annotated[Number, _number("above 0", lambda n: n > 0), _number_schema(exclusiveMinimum=0)]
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
