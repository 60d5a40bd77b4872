"""From the workstation to a running door: flash, roll back, service units, first boot."""
