"""One thin module per command. Only this package knows a flag or the form NAME=FILE@THRESHOLD, prints, or exits."""
