"""What to look at by eye: whether the data can measure the table, which intents read alike, and each mistake."""
