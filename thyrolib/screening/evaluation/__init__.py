"""How well a model screens, and the experiments of Hu 2022."""
