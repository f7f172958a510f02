"""Every feature, timed through every interface."""
