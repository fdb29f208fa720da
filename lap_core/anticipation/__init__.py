"""Models of normal footage, and forecasts from past frames alone."""
