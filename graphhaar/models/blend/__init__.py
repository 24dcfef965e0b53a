"""A model as a weighted list of members, and how the weights are found."""
