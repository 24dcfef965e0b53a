"""Pictures. matplotlib is imported on first use."""
