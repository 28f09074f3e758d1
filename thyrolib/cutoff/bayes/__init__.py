"""The step model of Rahmati 2023: its priors, its posterior and the evidence for it."""
