"""Exact numbers, and cost as a straight line in r."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from sys import float_info

from costspec.errors import InputError
from costspec.language.limits import MAX_EXPONENT

Real = float | Fraction | Decimal | str


def exact(number: Real, what: str = "r") -> Fraction:
    """The decimal that was written: 0.2 is 1/5, not the float nearest to it."""
    if isinstance(number, Fraction) and number >= 0:
        return number
    if type(number) is int and 0 <= number < 2**63:
        return Fraction(number)
    try:
        written = Decimal(str(number))
        if written >= 0 and written.is_finite() and abs(written.adjusted()) <= MAX_EXPONENT:
            return Fraction(written)
    except ArithmeticError:
        pass
    several = "; for several values, repeat the option" * ("," in str(number))
    raise InputError(f"{what} must be a finite decimal of 0 or more, such as 5 or 0.2, not {number}{several}")


def to_float(number: Fraction) -> float:
    try:
        return number.numerator / number.denominator
    except OverflowError:
        return float_info.max if number > 0 else -float_info.max


@dataclass(frozen=True)
class Line:
    """Cost per message: `fixed + r × slope`."""

    fixed: Fraction
    slope: Fraction

    def at(self, r: Fraction) -> Fraction:
        return self.fixed + r * self.slope

    def __sub__(self, other: "Line") -> "Line":
        return Line(self.fixed - other.fixed, self.slope - other.slope)
