"""A `Spec` as arithmetic: the matrix, its explanation, exports, fingerprint and differences."""
