"""The tables of the OPRO paper, and the controls that it lacks."""
