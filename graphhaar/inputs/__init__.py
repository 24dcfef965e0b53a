"""Reading what users pass to an estimator: arrays, tables and lists of series."""
