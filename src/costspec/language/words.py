"""How names and numbers appear in messages."""

import json
from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction


def quote(name: str, longest: int = 80) -> str:
    text = json.dumps(name[:longest], ensure_ascii=False)
    return text if len(name) <= longest else f'{text[:-1]}…"'


def listing(items: Iterable[str], most: int = 6, last: str = "and") -> str:
    """`a, b and c`, with a count in place of a long tail."""
    shown = list(items)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def quoted(names: Iterable[str], most: int = 6, last: str = "and") -> str:
    return listing(map(quote, names), most, last)


def how_many(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def decimal(number: Fraction) -> str:
    """A written decimal, or a product of some, with every digit and no exponent."""
    digits = number.numerator.bit_length() + number.denominator.bit_length()
    if 10**digits % number.denominator:
        digits = 12
    return f"{Context(prec=digits).divide(Decimal(number.numerator), Decimal(number.denominator)):f}"
