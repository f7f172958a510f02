"""How often, and how soon, srtui and Operon find the true law."""
