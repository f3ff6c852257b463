"""The `saltag` command."""
