"""Loopback stand-ins for Azure, shared by `blobgate dev` and the tests. No product logic lives here."""
