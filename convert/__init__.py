"""From training runs to a checked, calibrated bundle. Needs the `train` extra."""
