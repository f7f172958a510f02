"""Find the formula behind your data, in a terminal."""
