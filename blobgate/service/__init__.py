"""The Azure side. Nothing here imports GX or pandas: files are checked in a child process."""
