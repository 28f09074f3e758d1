"""Figures of a fit and of limits by age."""
