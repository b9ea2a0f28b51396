"""The rule that a cube must meet, and each family's test."""
