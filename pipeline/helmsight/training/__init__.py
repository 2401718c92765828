"""Networks, losses, the training loop and export. PyTorch is imported only here."""
