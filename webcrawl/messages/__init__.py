"""What users read: errors, exit statuses, and numbers in words."""
