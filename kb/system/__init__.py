"""The one way to read a file, replace one, take a lock and run git or another program."""
