"""What every trainer shares: data sources, options and the loop."""
