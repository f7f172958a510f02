"""Results in forms for papers and programs. `exporter.export` makes any of them."""
