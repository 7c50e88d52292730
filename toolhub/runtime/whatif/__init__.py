"""What-if: recorded calls, put to the gates again under a draft."""
