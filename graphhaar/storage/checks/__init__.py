"""For each class, the check that the parts of a loaded object fit together.

Kernels trust their indices, so a file that was edited has to be refused before one of them runs.
"""
