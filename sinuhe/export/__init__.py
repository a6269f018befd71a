"""A model's tables in other programs' formats."""
