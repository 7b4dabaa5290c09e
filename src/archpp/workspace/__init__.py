"""Every read and write of a user's file. Nothing above asks the file system or the working directory."""
