"""Trained models that propose formulas."""
