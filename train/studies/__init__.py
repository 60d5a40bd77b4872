"""Published experiments, rerun: each is a plan of recipes, a protocol and a report."""
