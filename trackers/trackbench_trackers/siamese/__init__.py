"""Fully convolutional Siamese trackers."""
