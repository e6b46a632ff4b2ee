"""Fast ways to run a stack of convolutions on the hardware at hand."""
