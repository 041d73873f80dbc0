"""The built-in model, its term lists and its note generator."""
