"""From an image to features: crops, and fast ways to run convolutions on the hardware at hand."""
