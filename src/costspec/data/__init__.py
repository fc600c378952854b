"""The shapes that sources fill and the rest reads: coded rows, counts and their pairing. No I/O."""
