"""Tables, formulas, fitting, ranking and the run loop. No user interface, no torch."""
