"""The rules that hold for any C or C++, by family."""
