"""Jobs made of several parts of the product."""
