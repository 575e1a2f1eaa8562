"""The parts of scripts/write_reference.py."""
