"""The button, the relay, and the lights and buzzer."""
