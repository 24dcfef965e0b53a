"""Sign words: counts of the bits that scattering throws away."""
