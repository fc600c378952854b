"""The sentences of `diff`, one module for each part of a spec."""
