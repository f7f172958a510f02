"""Formulas as trees: the operator table, parsing, printing and canonical forms."""
