"""What operators control, and who is asking. The gates read these."""
