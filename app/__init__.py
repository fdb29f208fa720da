"""The Streamlit front end, installed as `lap_app`. `lap ui` starts it."""
