"""Which chips have each function of the SDK, worked out from the headers in use."""
