"""Long work for the app: queued in the catalogue, and run by a worker process."""
