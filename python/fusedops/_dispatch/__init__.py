"""What every operator shares on its way through PyTorch's dispatcher."""
