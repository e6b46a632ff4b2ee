"""From an image to features: crops, number formats, int8 and CUDA graphs."""
