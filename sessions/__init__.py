"""Saved work: the JSON format, safe storage and reports."""
