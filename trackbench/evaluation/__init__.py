"""A dataset's labels, read and scored."""
