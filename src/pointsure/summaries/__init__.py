"""What each job found, as typed records. They are saved as JSON beside the output."""
