"""What Helmsight measures and reports. docs/outputs.md describes the fields."""
