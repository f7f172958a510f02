"""The Textual app: it draws the run's events and sends it commands."""
