"""The one implementation of each command. The command line only parses options and prints."""
