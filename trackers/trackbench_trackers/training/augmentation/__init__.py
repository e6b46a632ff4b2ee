"""Random changes to training images: pasted objects, light, colour and sharpness."""
