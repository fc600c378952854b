"""One thin module per command. Only this package prints or exits."""
