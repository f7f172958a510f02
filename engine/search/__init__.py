"""The source of formulas that needs no model."""
