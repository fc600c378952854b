"""The cost table and a scoring query, in SQL that DuckDB and Spark both run.

The rules become expressions, so the script grows with the labels and not with their square.
"""
