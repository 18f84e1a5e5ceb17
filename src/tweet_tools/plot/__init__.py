"""The picture that `degree-plot` draws."""
