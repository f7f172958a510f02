"""The paper's experiments. docs/botfip.md says how their protocols were read."""
