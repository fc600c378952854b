"""Which messages of a log to label, and what their labels say of the whole log."""
