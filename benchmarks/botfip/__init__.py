"""Botfip on scattered rows. docs/botfip.md gives the method and the figures."""
