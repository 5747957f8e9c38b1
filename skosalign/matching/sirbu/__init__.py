"""The method of Sîrbu et al., "Model alignment by using the concept definitions"."""
