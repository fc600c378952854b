"""`sample`, and the estimates from its sheet."""
