"""Ridge regression, linear or Gaussian, with held-out predictions in closed form."""
