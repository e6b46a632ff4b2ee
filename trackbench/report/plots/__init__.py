"""The field's standard plots, drawn with no display and no LaTeX."""
