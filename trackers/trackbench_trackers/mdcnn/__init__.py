"""Multi-domain CNNs, which track by classifying candidate boxes and keep learning while they do."""
