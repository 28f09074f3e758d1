"""Logistic regressions of the outcome on the marker and any covariates."""
