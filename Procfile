web: lap ui --host "${LAP_HOST:-0.0.0.0}" --port "$PORT" --no-browser
