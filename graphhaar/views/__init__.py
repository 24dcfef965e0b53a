"""Views: the ways in which a model turns clean signals into a table of features."""
