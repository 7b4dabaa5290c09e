"""What the build concludes from the markers: keys, kernel types and structs, quirks included."""
