"""The design of Zhong 2023: who is selected, and how the methods are compared."""
