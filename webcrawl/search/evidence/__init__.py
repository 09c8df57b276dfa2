"""Whether an answer is whole, and what shows it."""
