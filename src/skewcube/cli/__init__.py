"""The command line: arguments, progress and exit status."""
