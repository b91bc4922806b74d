"""Collections of cases to teach with, and reading them before their reference is revealed."""
