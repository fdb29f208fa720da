"""Training and scoring from normal footage alone."""
