"""The spec's `answers`: how a prediction in free text becomes a name."""
