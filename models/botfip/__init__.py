"""Botfip (Chen, Xu and Zheng, 2024): a model that reads a formula from a picture of the data."""
