"""vot-toolkit's command line with its update check off. Run in vot-toolkit's environment."""

from vot.utilities import cli

cli.check_updates = lambda: (False, None)
cli.main()
