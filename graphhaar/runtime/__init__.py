"""What every stage shares: compiling kernels, vector instructions, threads and progress."""

import time

# A source file that changed after this may differ from the module that was loaded from it.
IMPORTED_AT = time.time()
