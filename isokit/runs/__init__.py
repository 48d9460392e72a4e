"""Plans, the store and the runner."""
