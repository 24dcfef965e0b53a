"""Decision trees: scikit-learn grows them, and flat arrays hold them."""
