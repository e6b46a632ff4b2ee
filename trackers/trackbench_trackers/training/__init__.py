"""What every trainer shares: sources, augmentation, options, the loop and resuming."""
