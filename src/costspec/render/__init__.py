"""Finished results to terminal text, Markdown, JSON and HTML. No arithmetic, and no random draws."""
