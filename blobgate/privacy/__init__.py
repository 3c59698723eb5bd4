"""What senders may not see: a file's cell values, and the values in a private check.

`Result.public()` applies it to a result, and the suite's page to a suite.
"""
