"""Find rewards, or whole problems, on which approximate policy iteration has a pathology."""
