"""The salience network, whose first layers initialise `salience-mdcnn`."""
