"""The transforms, each a list of stages for the engine."""
