"""What code is compiled for: targets, builds, and the platform that knows them."""
