"""The prompt editor and the parts it is made of."""
