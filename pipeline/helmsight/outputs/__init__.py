"""Where records go: ports, text, tables and pictures."""
