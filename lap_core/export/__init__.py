"""Results as files for other people and programs. Each function returns the file's content."""
