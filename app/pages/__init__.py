"""One file per page. Each reads from top to bottom as the analyst's steps."""
