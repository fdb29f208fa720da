"""What the web server does beside Streamlit: access control, and the routes of the viewer."""
