"""Optimisation by prompting: a language model improves on the best formulas so far."""
