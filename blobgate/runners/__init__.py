"""Where a file is checked: on this machine, on Spark, or in a child process that can be killed."""
