"""How names and numbers appear in messages."""

import json
from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction


def quote(name: str, longest: int = 80) -> str:
    """A name in double quotes, escaped, and cut short if it is long."""
    text = json.dumps(name[:longest], ensure_ascii=False)
    if len(name) > longest:
        return f'{text[:-1]}…"'
    return text


def listing(items: Iterable[str], most: int = 6, last: str = "and") -> str:
    """`a, b and c`, with a count in place of a long tail."""
    shown = list(items)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}"


def quoted(names: Iterable[str], most: int = 6, last: str = "and") -> str:
    """A `listing` of names, each in quotes."""
    return listing(map(quote, names), most, last)


def how_many(number: int, noun: str, plural: str | None = None) -> str:
    """`1 intent` or `1,200 intents`."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def decimal(number: Fraction) -> str:
    """A written decimal, or a product of some, with every digit and no exponent."""
    digits = number.numerator.bit_length() + number.denominator.bit_length()
    never_ends = 10**digits % number.denominator != 0
    if never_ends:
        digits = 12
    quotient = Context(prec=digits).divide(Decimal(number.numerator), Decimal(number.denominator))
    return f"{quotient:f}"
