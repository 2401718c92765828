"""The sea-line and the attitude it implies."""
