"""Running the rules over files and trees."""
