"""A folder per page, with the helpers that only it uses. A page reads as the analyst's steps."""
