"""What the same patients' other tests say about who is sick.

The idea is that of latent abnormal values exclusion. Here the data chooses the tests and how many
patients to set aside, and a companion counts only for what the result itself does not predict of
it. So among the healthy, being set aside has nothing to do with the result: all share one shape.
"""
