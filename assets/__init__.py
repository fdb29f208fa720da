"""The logo, installed as `lap_assets`."""
