"""Which views a model tries, and what it expects of each, from the data's shape and content."""
