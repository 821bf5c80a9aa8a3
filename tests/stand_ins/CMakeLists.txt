# Stand-ins for the driver libraries.
