"""What users ask for: the table of options, their values as typed, and start URLs."""
