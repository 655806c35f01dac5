"""From data to a design: the fit, the race, fronts, budgets and estimators."""
