"""The public names, with one class for each result, in modules named for their commands. It alone writes files."""
