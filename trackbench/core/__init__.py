"""The types and formulas that everything else is made of."""
