"""Scores tracewire's answers on real projects. scripts/trial runs it."""
