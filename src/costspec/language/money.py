"""Money, as hand-offs."""

from fractions import Fraction

from costspec.language.diagnostics import Fault
from costspec.language.limits import MAX_EXPONENT
from costspec.language.names import fold
from costspec.language.numbers import Number, without_place
from costspec.language.words import decimal, quote

SIGNS: dict[str, str] = {"EUR": "€", "GBP": "£", "USD": "$", "JPY": "¥", "INR": "₹"}
"""How a spreadsheet shows some currencies."""


def in_handoffs(amount: Number, price: Fraction | None, currency: str | None) -> Fraction:
    """The amount, divided by the price if it is money. Raises a `Fault` for money that this table cannot count."""
    if amount.currency is None:
        return without_place(amount)
    written = f"{decimal(amount)} {amount.currency}"
    if price is None or currency is None:
        help = f'say what one hand-off costs, as in "handoff: {{price: 3, currency: {currency or amount.currency}}}"'
        raise Fault("money-without-price", f"{quote(written)} is money, which needs a price and a currency", help)
    if amount.currency != currency:
        mended = None
        if fold(amount.currency) == fold(currency):
            mended = f"{decimal(amount)} {currency}"
        message = f"{quote(written)} is not in this table's currency, {quote(currency)}"
        raise Fault("wrong-currency", message, f"give the amount in {currency}: costspec converts none", mended)
    handoffs = amount / price
    if handoffs and not Fraction(1, 10**MAX_EXPONENT) <= handoffs <= 10**MAX_EXPONENT:
        help = f"keep it between 1e-{MAX_EXPONENT} and 1e{MAX_EXPONENT} hand-offs"
        raise Fault("out-of-range", "this amount is too large or too small to compute with, at this price", help)
    return handoffs
