"""The one fitter. Importing it loads Numba, so only worker processes do."""
