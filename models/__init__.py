"""What the workstation and the device agree on: bundles, alignment, NR and running networks."""
