"""Files with a graph for each sample: the TU format, folders of GraphML, and tables of SMILES."""
