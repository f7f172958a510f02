"""Botfip's training data: random trees, their pictures, and the data set on disk."""
