"""What a user does, written once for the command line, the app and Python callers."""
