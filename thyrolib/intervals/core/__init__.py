"""What the methods share: the frequency table, the Box-Cox scale and the model they return."""
