"""What every stage shares: compiling kernels, vector instructions, threads and progress."""
