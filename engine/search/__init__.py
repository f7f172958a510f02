"""The source of formulas that needs no model. docs/search.md gives its method."""
