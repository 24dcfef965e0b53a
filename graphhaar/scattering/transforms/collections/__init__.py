"""Features of whole graphs: attributes → channels → maps → words and moments; and exact words."""
