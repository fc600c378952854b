"""Results to terminal text, Markdown, JSON and HTML. No arithmetic."""
