"""A fully convolutional network that marks the salient objects in an image."""
