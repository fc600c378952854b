"""Files, arrays and data frames to label sets and rows. Engines load on first use."""
