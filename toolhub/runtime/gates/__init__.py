"""The checks that a call passes before it runs. `order.py` lists them, and each has a file."""
