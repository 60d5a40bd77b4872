"""The installer that runs on the device.

It is sent as one zip file to a board that has nothing but Python, so it imports only the
standard library and its own modules.
"""
