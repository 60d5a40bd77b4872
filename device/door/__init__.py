"""The decision: pure state machines over sightings and a clock, with no input or output."""
