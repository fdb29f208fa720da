"""What an analyst does with the footage in a workspace: add, rank, judge, search and tidy it."""
