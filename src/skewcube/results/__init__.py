"""The result of a search: findings, saving, checking and explaining."""
